"""Written by build-support/starlark.py from plan/platforms/shader.py. Edit that."""

load(':plan/compilers/glslc.bzl', 'GLSLC')
load(':plan/compilers/metal.bzl', 'METAL', 'XCRUN')
load(':plan/model.bzl', 'Job', 'Unit', 'Work', 'evidence', 'image', 'merged', 'output', 'step', 'tool', 'work')
load(':plan/names.bzl', 'mounts')
load(':plan/platforms/model.bzl', 'Platform')

def _link(name, job, compiled, archives):
    inputs = {'{}.air'.format(index): each['artifact'] for index, each in enumerate(compiled['objects'])}
    if job['settings']['output'] not in ['kernels', 'static']:
        fail('{} has `output` set to `{}`.\nFor shaders, use `kernels` or `static`.'.format(job['label'], job['settings']['output']))
    if not inputs:
        return compiled
    if job['for_host']:
        fail('{} has Metal sources, and an archive holds only SPIR-V.\nMove them to a library that has no `output`.'.format(job['label']))
    command, file = (list(XCRUN) + ['metallib'] + list(inputs) + ['-o', 'unit.metallib'], 'unit.metallib')
    tools = mounts(['metal'])
    made = step('metallib', 'Metal library', 'metal', 'link', [command], [file], tools, inputs=inputs)
    library = work([made], images=[image('', 'metal', name + '.metallib', output(made, file))], evidence=[evidence('', 'metal', 'spirv', {})])
    return merged([compiled, library])
SHADER_PLATFORM = {'name': 'shader', 'alias': 'shader_library', 'toolchain': '', 'compilers': [GLSLC, METAL], 'default_archs': [], 'archs': lambda request: [], 'release': lambda request: request['libraries'][0]['settings']['target_env'], 'dependencies': lambda request, settings: [], 'runtime': lambda request: [], 'host_trees': {}, 'library': None, 'link': _link, 'embeds': True, 'demangler': None, 'disassembler': tool(['.gpu/glslc/bin/spirv-dis'])}
