"""Written by build-support/starlark.py from plan/packages/cuda.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/model.bzl', 'Dependency', 'Need', 'Toolkit', 'dependency')
load(':plan/names.bzl', 'mount', 'unique')
load(':plan/packages/gcc.bzl', 'GCC_PACKAGES', 'UNUSED_FILES', 'gcc_specs')
load(':plan/packages/model.bzl', 'Solve', 'solve', 'toolchain', 'tree')
load(':plan/packages/nvidia.bzl', 'NVIDIA_LIBRARIES', 'libraries_of', 'library_tree')
load(':plan/settings.bzl', 'Settings')
LIBRARY_TREES = unique([library_tree(name, linkage) for name, each in NVIDIA_LIBRARIES.items() for linkage in ['dynamic', 'static'] if each['tree']])

def _optional_parts():
    parts = {'nvvm': ['cuda-nvvm-impl'], 'nvdisasm': ['cuda-nvdisasm'], 'gomp': ['libgomp']}
    for name, each in NVIDIA_LIBRARIES.items():
        both = {'dynamic': each['packages'], 'static': each['static_packages']}
        parts.update({library_tree(name, how): some for how, some in both.items() if some})
    return parts

def _solves(version, platform):
    release = [int(part) for part in version.split('.')[:2] if part.isdigit()]
    gcc = '14.3' if release >= [12, 8] else '13' if release >= [12, 4] else '12'
    pin = 'cuda-version=' + version
    parts = ['nvcc-dev', 'nvvm-dev', 'crt-dev', 'cudart', 'cudart-dev', 'cudart-static', 'cccl']
    cuda = ['cuda-{}-tools'.format(tool) for tool in ['nvcc', 'nvvm', 'crt']]
    cuda += ['cuda-{}_{}'.format(part, platform) for part in list(parts) + ['driver-dev']]
    cuda.append('cuda-profiler-api')
    return [solve('compiler', [pin] + list(cuda) + list(gcc_specs(gcc, platform)), cuda + GCC_PACKAGES)] + list([solve(name, [pin] + list(take), take, True) for name, take in _optional_parts().items()])

def cuda_toolkit(version, archs, directories, nvvm):
    components = {name: dependency(name, trees=[name], include_dirs=both[0], link_dirs=both[1]) for name, both in directories.items()}
    components['host'] = components['cuda']
    components['nvvm'] = dependency('nvvm', trees=['nvvm'], link_flags=['-nvvmpath=' + nvvm])
    return {'version': version, 'archs': list(archs), 'components': components, 'host_tree': 'cuda'}

def _locked_toolkit(version, archs, is_arm):
    target = 'targets/sbsa-linux' if is_arm else 'targets/x86_64-linux'
    directories = {}
    for name in ['cuda'] + list(LIBRARY_TREES):
        homes = ['{}/{}'.format(mount(name), target), mount(name)]
        directories[name] = ([home + '/include' for home in homes], [home + '/lib' for home in homes])
    toolkit = cuda_toolkit(version, archs, directories, '.gpu/nvvm/nvvm')
    toolkit['components']['openmp'] = dependency('openmp', trees=['gomp'], link_dirs=['.gpu/gomp/lib'], link_flags=['-l:libgomp.so.1.0.0'])
    return toolkit
_WRAPPERS = {'ptxas': PROGRAMS['ptxas.sh'], 'nvlink': PROGRAMS['nvlink.sh']}
CUDA = toolchain('cuda', 'CUDA', '13.0', _solves, {'cuda': tree('compiler', 'CUDA {}', {'drop': UNUSED_FILES, 'scripts': {'targets/*/bin': _WRAPPERS}})} | dict({name: tree(name, name + ' for CUDA {}') for name in _optional_parts()}), _locked_toolkit)

def nvidia_library(label, name, linkage, toolkit):
    if name not in NVIDIA_LIBRARIES:
        fail('{} has `{}` in `libraries`.\nUse any of: {}.'.format(label, name, ', '.join(NVIDIA_LIBRARIES)))
    library, home = (NVIDIA_LIBRARIES[name], library_tree(name, linkage))
    found = toolkit['components'][home] if home else dependency(name)
    if linkage == 'static':
        archives = library['archives']
        if archives == None:
            fail('{} asks for a static {}, which pants-gpu cannot link.\nSet `linkage="dynamic"`.'.format(label, name))
        return dict(found) | {'name': name, 'link_flags': ['-l' + each for each in archives]}
    major, wheel = (toolkit['version'].split('.')[0], library['wheel'])
    wheel = wheel.format(major) if '{}' in wheel or int(major) >= 13 else '{}-cu{}'.format(wheel, major)
    sonames = [pattern.format(major, previous=int(major) - 1) for pattern in library['sonames']]
    needs = [{'requirement': wheel, 'soname': soname} for soname in sonames]
    flags = ['-l:' + soname for soname in sonames]
    return dict(found) | {'name': name, 'link_flags': flags, 'needs': needs}

def cuda_runtime(linked, toolkit):
    directories = toolkit['components']['cuda']['link_dirs']
    archives = ['cudadevrt'] if any([each['rdc'] for each in linked]) else []
    if not any(['cudart' in libraries_of(each) and each['linkage'] == 'dynamic' for each in linked]):
        archives.append('cudart_static')
    has_driver = any(['driver' in libraries_of(each) for each in linked])
    return [dependency('runtime', trees=['cuda'], link_dirs=directories, link_flags=['-l' + name for name in archives], ships=archives), dependency('driver', trees=['cuda'], link_dirs=[directory + '/stubs' for directory in directories], link_flags=['-lcuda'] if has_driver else [], needs=[{'requirement': '', 'soname': 'libcuda.so.1'}] if has_driver else []), dependency('libc', link_flags=['-lpthread', '-ldl', '-lrt'])]
