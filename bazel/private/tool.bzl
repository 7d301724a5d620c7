"""The actions that run tool.py, for what takes more than Starlark can do."""

load(":actions.bzl", "label_text", "run_step", "step_path")
load(":plan/model.bzl", "LOG", "loaded_files", "output", "step")
load(":plan/names.bzl", "mounts")

def _run_tool(ctx, stage, job, links, outputs, also_makes = []):
    job_file = ctx.actions.declare_file("_{}_steps/{}.json".format(ctx.label.name, stage))
    ctx.actions.write(job_file, json.encode(dict(job, label = label_text(ctx.label))))
    links = dict(links, **{".gpu/job.json": job_file, ".gpu/python": ctx.file._python, ".gpu/lib/tool.py": ctx.file._tool})
    links.update({".gpu/lib/" + file.path.rpartition("src/python/")[2]: file for file in ctx.files._tool_sources})
    command = [".gpu/python/bin/python3.12", "-IBS", "-Xutf8", ".gpu/lib/tool.py", stage, ".gpu/job.json"]
    made = step(stage, "", "all", stage, [command], outputs, mounts(["python"]))
    return run_step(ctx, made, links, also_makes = also_makes, speaks = True)

def place_instances(ctx, sources, files, include_dirs, instantiate):
    """Decides which source holds each template instance.

    Args:
      ctx: the rule's.
      sources: the Files that are compiled.
      files: a depset of all that they may read.
      include_dirs: a depset.
      instantiate: the setting.

    Returns:
      For each of `sources`, a header of the instances that belong in it.
    """
    outputs = {step_path(source): "{}.instances".format(index) for index, source in enumerate(sources)}
    links = {step_path(file): file for file in files.to_list()}
    job = {"files": list(links), "include_dirs": include_dirs.to_list(), "instantiate": instantiate, "outputs": outputs}
    made = _run_tool(ctx, "instances", job, links, outputs.values())
    return {source: made[file] for source, file in outputs.items()}

def bundle(ctx, plan, file_of, tools, module):
    """Writes the manifest, and the Python module with its data.

    Args:
      ctx: the rule's.
      plan: from plan/.
      file_of: from `run_plan`.
      tools: each one's directory, by name.
      module: the dotted `name` and the `stem` of its file in the package, or None.

    Returns:
      The manifest, and the Files that Python needs.
    """
    artifacts = loaded_files(plan, plan["images"]).values() + [file for each in plan["evidence"] for file in each["files"].values()]
    logs = [name for name, each in plan["steps"].items() if not each["prints_data"] and each["stage"] != "fatbin"]
    artifacts += [output(plan["steps"][name], LOG) for name in logs]
    links = {"made/{}/{}".format(each["step"] or each["unit"], each["file"]): file_of(each) for each in artifacts}
    links[".gpu/pyelftools"] = ctx.file._pyelftools
    if plan["demangler"] and plan["steps"]:
        links.update({mount: tools[tool] for mount, tool in plan["demangler"]["tools"].items()})
    python = []
    if module:
        folder, slash, name = module.stem.rpartition("/")
        python = [ctx.actions.declare_file(module.stem + suffix) for suffix in [".py", ".pyi"]]
        python.append(ctx.actions.declare_directory("{}{}_{}_gpu".format(folder, slash, name)))
    job = {
        "logs": logs,
        # From the step's directory, which is two below the target's own.
        "module": module and {"name": module.name, "stem": "../" * (2 + ctx.label.name.count("/")) + module.stem},
        "plan": dict(plan, steps = {}),
    }
    return _run_tool(ctx, "bundle", job, links, ["manifest.json"], python)["manifest.json"], python
