"""Written by build-support/starlark.py from plan/compilers/hip_clang.py. Edit that."""

load(':plan/compilers/common.bzl', 'HOST', 'define_flags', 'dependencies_of', 'editor_flags', 'flags_for', 'host_flags', 'include_flags', 'main_file', 'search_flags', 'trees_in', 'unit_step')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'LOG', 'Artifact', 'Image', 'Job', 'Step', 'Unit', 'Work', 'compiler', 'evidence', 'host_object', 'image', 'merged', 'output', 'work')
load(':plan/names.bzl', 'mounts')
load(':plan/options/clang.bzl', 'CLANG_OPTIONS')
load(':plan/packages/rocm.bzl', 'llvm')
PRINT_NOTES = [llvm('llvm-readelf'), '--notes', '--dyn-syms', 'unit.hsaco']

def bundling(images):
    inputs = {'{}.hsaco'.format(index): each['artifact'] for index, each in enumerate(images)}
    targets = ['hipv4-amdgcn-amd-amdhsa--' + each['arch'] for each in images]
    command = [llvm('clang-offload-bundler'), '-type=o', '-bundle-align=4096']
    command.append('-targets=' + ','.join(['host-x86_64-unknown-linux-gnu'] + list(targets)))
    command += ['-input=' + file for file in ['/dev/null'] + list(inputs)]
    return (list(command) + ['-output=unit.hipfb'], inputs)

def _dependencies(job, unit):
    return [job['toolkit']['components']['device']] + list(dependencies_of(job, unit))

def _clang(job, unit, archs):
    settings, dependencies = (job['settings'], _dependencies(job, unit))
    command = [llvm('clang'), '-x', 'hip', '-std=' + settings['std']]
    command += ['--offload-arch=' + arch for arch in archs]
    command += ['-fgpu-rdc'] if settings['rdc'] else []
    command += flags_for('hip_clang', dependencies) + include_flags(unit, dependencies)
    command += ['-no-canonical-prefixes', '-ffile-compilation-dir=.', '-cuid=' + unit['path_hash']]
    command += define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    command += ['-ffast-math'] if settings['fast_math'] else []
    return list(command) + list(settings['routed']['compile']) + [main_file(job, unit, 'gpu-unit.hip')[0]]

def _reading_step(job, unit, arch, stage, commands, file, inputs):
    tools, files = (trees_in(_dependencies(job, unit)), main_file(job, unit, 'gpu-unit.hip')[1])
    return unit_step(job, unit, arch, stage, commands, [file], tools, reads=True, inputs=inputs, files=files)

def _device(job, unit, arch):
    settings = job['settings']
    rdc = settings['rdc']
    file = 'unit.bc' if rdc else 'unit.hsaco'
    clang = list(_clang(job, unit, [arch])) + ['--offload-device-only', '--no-gpu-bundle-output']
    flags = [{'none': '-O0', 'size': '-Os', 'speed': '-O3'}[settings['optimization']]]
    flags += {'full': ['-g'], 'lines': ['-gline-tables-only'], 'none': []}[settings['debug_info']]
    flags += ['-Werror'] if settings['warnings_as_errors'] else []
    flags += ['-c', '-emit-llvm'] if rdc else []
    code = _reading_step(job, unit, arch, 'object', [list(clang) + list(flags) + ['-o', file]], file, {})
    name = '{}.{}.hsaco'.format(unit['id'], arch.replace(':', '_'))
    images = [image(unit['source'], arch, name, output(code, file))]
    built = work([code], images=[] if rdc else images, relocatable=images if rdc else [])
    if job['for_host']:
        return built
    clang += ['-w', '-g', '-fstandalone-debug', '-O0', '-nogpulib', '-S', '-emit-llvm']
    steps = [_reading_step(job, unit, arch, 'types', [list(clang) + ['-o', 'unit.ll']], 'unit.ll', {})]
    files = {'ir': output(steps[0], 'unit.ll')}
    if not rdc:
        tools, inputs = (mounts(['clang']), {'unit.hsaco': output(code, file)})
        notes = unit_step(job, unit, arch, 'notes', [PRINT_NOTES], [], tools, inputs=inputs, prints_data=True)
        steps.append(notes)
        files['notes'] = output(notes, LOG)
    return merged([built, work(steps, evidence=[evidence(unit['source'], arch, 'amd', files)])])

def _host(job, unit, device):
    rdc = job['settings']['rdc']
    command = _clang(job, unit, [each['arch'] for each in job['archs']])
    command += ['--offload-host-only', '-c', '-o', 'unit.o'] + list(host_flags(job['settings']))
    command += ['-fdebug-default-version=4', '-fstandalone-debug'] + list(job['settings']['host_flags'])
    command += ['-Xclang', '-cuid=' + unit['path_hash']]
    if rdc:
        made = _reading_step(job, unit, HOST, 'object', [command], 'unit.o', {})
    else:
        bundle, inputs = bundling(device['images'])
        command += ['-Xclang', '-fcuda-include-gpubinary', '-Xclang', 'unit.hipfb']
        made = _reading_step(job, unit, HOST, 'object', [bundle, command], 'unit.o', inputs)
    artifact, archs = (output(made, 'unit.o'), [each['arch'] for each in job['archs']])
    return work(list(device['steps']) + [made], relocatable=device['relocatable'], objects=[host_object(unit['source'], artifact, archs=archs, relocatable=rdc)])

def _compile(job, unit):
    device = merged([_device(job, unit, each['arch']) for each in job['archs']])
    return _host(job, unit, device) if job['for_host'] else device

def _editor(job, unit):
    dependencies, arch = (_dependencies(job, unit), job['archs'][-1]['arch'])
    words = ['-xhip', '--offload-device-only', '--offload-arch=' + arch, '-nogpulib']
    words += ['-std=' + job['settings']['std']] + list(flags_for('hip_clang', dependencies))
    return (words + editor_flags(job, unit, dependencies), dependencies)
HIP_CLANG = compiler('hip_clang', ['.hip', '.hip.cpp', '.cu'], _compile, takes=['defines', 'fast_math', 'optimization', 'std'], options=CLANG_OPTIONS, is_c_family=True, editor=_editor)
