"""Written by build-support/starlark.py from plan/compilers/glslc.py. Edit that."""

load(':plan/compilers/common.bzl', 'as_argument', 'define_flags', 'search_flags', 'unit_step')
load(':plan/model.bzl', 'Job', 'Step', 'Unit', 'Work', 'compiler', 'evidence', 'image', 'output', 'work')
load(':plan/names.bzl', 'mounts')
load(':plan/options/glslc.bzl', 'GLSLC_OPTIONS')
load(':plan/packages/model.bzl', 'solve', 'toolchain', 'tree')
SHADERC = toolchain('shader', 'shaderc', '2026.3', lambda version, platform: [solve('glslc', ['shaderc=' + version, 'spirv-tools'])], {'glslc': tree('glslc', 'shaderc {}', {'keep': ['bin/glslc', 'bin/spirv-val', 'bin/spirv-dis', 'lib/*.so*', 'lib/*.dylib']})}, runs_on_macos=True)
SHADER_STAGES = list(('vert', 'frag', 'comp', 'geom', 'tesc', 'tese', 'mesh', 'task')) + list(('rgen', 'rint', 'rahit', 'rchit', 'rmiss', 'rcall'))
UNKNOWN_STAGE = 'unknown'

def stage_in_name(path):
    endings = path.split('/')[-1].split('.')[1:]
    endings = endings[:-1] if endings[-1:] in [['glsl'], ['hlsl']] else endings
    return endings[-1] if endings and endings[-1] in SHADER_STAGES else ''

def _spirv_step(job, unit, stage, flags):
    env = job['settings']['target_env']
    command = ['.gpu/glslc/bin/glslc', '--target-env=' + env]
    command += ['-fshader-stage=' + unit['kind']] if unit['kind'] else []
    if unit['source'].endswith('.hlsl'):
        command += ['-x', 'hlsl', '-fhlsl-iomap', '-fauto-bind-uniforms']
    command += define_flags(job, unit, []) + search_flags(unit, [])
    command += job['settings']['routed']['compile']
    command += list(flags) + [as_argument(unit['source']), '-o', 'unit.spv']
    check = ['.gpu/glslc/bin/spirv-val', '--target-env', env, '--scalar-block-layout', 'unit.spv']
    tools = mounts(['glslc'])
    return unit_step(job, unit, env, stage, [command, check], ['unit.spv'], tools, reads=True)

def _compile(job, unit):
    settings, source = (job['settings'], unit['source'])
    if unit['kind'] == UNKNOWN_STAGE:
        stem, _, suffix = source.split('/')[-1].rpartition('.')
        fail('{} cannot tell the stage of {}.\nPut the stage in its name, as in {}.comp.{}, or add `#pragma shader_stage(compute)`.'.format(job['label'], source, stem, suffix))
    flags = [{'none': '-O0', 'size': '-Os', 'speed': '-O'}[settings['optimization']]]
    flags += [] if settings['debug_info'] == 'none' else ['-g']
    flags += ['-Werror'] if settings['warnings_as_errors'] else []
    module = _spirv_step(job, unit, 'spirv', flags)
    is_whole = settings['optimization'] == 'none'
    names = module if is_whole else _spirv_step(job, unit, 'names', ['-O0', '-w'])
    env = settings['target_env']
    return work([module, names], images=[image(source, env, unit['id'] + '.spv', output(module, 'unit.spv'))], evidence=[evidence(source, env, 'spirv', {'spirv': output(names, 'unit.spv')})])
GLSLC = compiler('glslc', ['.' + suffix for suffix in list(SHADER_STAGES) + ['glsl', 'hlsl']], _compile, takes=['defines', 'optimization', 'target_env'], options=GLSLC_OPTIONS)
