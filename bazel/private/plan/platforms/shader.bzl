"""Written by build-support/starlark.py from plan/platforms/shader.py. Edit that."""

load(':plan/compilers/glslc.bzl', 'GLSLC')
load(':plan/compilers/metal.bzl', 'METAL', 'XCRUN')
load(':plan/model.bzl', 'Job', 'Unit', 'Work', 'evidence', 'image', 'merged', 'output', 'step', 'tool', 'work')
load(':plan/names.bzl', 'mounts')
load(':plan/platforms/model.bzl', 'Platform')

def _link(name, job, compiled, archives):
    inputs = {'{}.air'.format(index): each['artifact'] for index, each in enumerate(compiled['objects'])}
    if not inputs:
        return compiled
    command, file = (list(XCRUN) + ['metallib'] + list(inputs) + ['-o', 'unit.metallib'], 'unit.metallib')
    tools = mounts(['metal'])
    made = step('metallib', 'Metal library', 'metal', 'link', [command], [file], tools, inputs=inputs)
    library = work([made], images=[image('', 'metal', name + '.metallib', output(made, file))], evidence=[evidence('', 'metal', 'spirv', {})])
    return merged([compiled, library])
SHADER_PLATFORM = {'name': 'shader', 'alias': 'shader_library', 'toolchain': '', 'compilers': [GLSLC, METAL], 'default_archs': [], 'archs': lambda request: [], 'release': lambda request: request['libraries'][0]['settings']['target_env'], 'dependencies': lambda request, settings: [], 'runtime': lambda request: [], 'host_trees': {}, 'library': None, 'link': _link, 'demangler': None, 'disassembler': tool(['.gpu/glslc/bin/spirv-dis'])}
