"""A lock's compilers as a toolchain, and the build settings for architectures."""

ArchsInfo = provider(doc = "The value of a build setting.", fields = ["archs"])

def _archs_flag_impl(ctx):
    return [ArchsInfo(archs = ctx.build_setting_value)]

archs_flag = rule(implementation = _archs_flag_impl, build_setting = config.string_list(flag = True))

def trees(targets):
    """The directory of each tool, from a dict of targets by the tool's name."""
    return {name: target[DefaultInfo].files.to_list()[0] for name, target in targets.items()}

def _gpu_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(lock = json.decode(ctx.attr.lock), tools = trees(ctx.attr.tools))]

gpu_toolchain = rule(
    implementation = _gpu_toolchain_impl,
    attrs = {
        "lock": attr.string(doc = "Its `version`, `archs`, `components` and `is_arm`, as JSON."),
        "tools": attr.string_keyed_label_dict(doc = "Those that every build needs."),
    },
)
