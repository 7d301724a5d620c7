"""Written by build-support/starlark.py from plan/compilers/metal.py. Edit that."""

load(':plan/compilers/common.bzl', 'as_argument', 'define_flags', 'search_flags', 'unit_step')
load(':plan/model.bzl', 'Job', 'Unit', 'Work', 'compiler', 'host_object', 'output', 'work')
load(':plan/names.bzl', 'mounts')
XCRUN = ['.gpu/metal/xcrun', '-sdk', 'macosx']
_DEBUG_FLAGS = {'full': ['-g', '-frecord-sources'], 'lines': ['-gline-tables-only', '-frecord-sources'], 'none': []}

def _compile(job, unit):
    settings = job['settings']
    command = list(XCRUN) + ['metal', '-c']
    command += {'none': ['-O0'], 'size': ['-Os'], 'speed': []}[settings['optimization']]
    command += _DEBUG_FLAGS[settings['debug_info']]
    command += ['-Werror'] if settings['warnings_as_errors'] else []
    command += ['-std=' + settings['metal_std']] if settings['metal_std'] else []
    if settings['macos_version_min']:
        command.append('-mmacosx-version-min=' + settings['macos_version_min'])
    command += define_flags(job, unit, []) + search_flags(unit, [])
    command += settings['routed']['compile']
    command += [as_argument(unit['source']), '-o', 'unit.air']
    tools = mounts(['metal'])
    made = unit_step(job, unit, 'metal', 'air', [command], ['unit.air'], tools, reads=True)
    artifact = output(made, 'unit.air')
    return work([made], objects=[host_object(unit['source'], artifact, relocatable=True)])
METAL = compiler('metal', ['.metal'], _compile, takes=['defines', 'macos_version_min', 'metal_std', 'optimization'])
