"""Written by build-support/starlark.py from plan/packages/cuda.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/dependencies.bzl', 'Dependency', 'SharedLibrary', 'dependency', 'shared_library')
load(':plan/model.bzl', 'Toolkit')
load(':plan/names.bzl', 'mount', 'tree_of', 'unique')
load(':plan/packages/gcc.bzl', 'GCC_PACKAGES', 'GNU_COMPONENTS', 'LIBC', 'UNUSED_FILES', 'gcc_specs')
load(':plan/packages/model.bzl', 'Solve', 'Tree', 'solve', 'toolchain', 'tree')
load(':plan/packages/nvidia.bzl', 'NVIDIA_LIBRARIES', 'libraries_of', 'library_tree')
load(':plan/settings.bzl', 'Settings')
LIBRARY_TREES = unique([library_tree(name, linkage) for name, each in NVIDIA_LIBRARIES.items() for linkage in ['dynamic', 'static'] if each['tree']])

def _optional_parts():
    parts = {'nvvm': ['cuda-nvvm-impl'], 'nvdisasm': ['cuda-nvdisasm'], 'sanitizer': ['cuda-sanitizer-api']}
    for name, each in NVIDIA_LIBRARIES.items():
        both = {'dynamic': unique(each['packages']), 'static': each['static_packages']}
        parts.update({library_tree(name, how): some for how, some in both.items() if some})
    return parts

def _optional_trees():
    trees = {name: tree(name, name + ' for CUDA {}') for name in _optional_parts()}
    for each in NVIDIA_LIBRARIES.values():
        name, packages = (each['tree'], each['packages'])
        if len(packages) == 2:
            trees[name] = tree(name, 'the headers of {} for CUDA {{}}'.format(name), take=packages[1:])
            trees[name + '-runtime'] = tree(name, name + ' for CUDA {}', take=packages[:1])
    return trees
_BY_MAJOR_VERSION = ['nvml', 'sanitizer']

def _optional_solve(name, take, version):
    pin = version.split('.')[0] if name in _BY_MAJOR_VERSION else version
    exact = ['{}={}'.format(each, version) for each in take if name == 'nvjitlink']
    return solve(name, ['cuda-version=' + pin] + list(take) + list(exact), take, True)

def _solves(version, platform):
    release = [int(part) for part in version.split('.')[:2] if part.isdigit()]
    gcc = '14.3' if release >= [12, 8] else '13' if release >= [12, 4] else '12'
    pin = 'cuda-version=' + version
    parts = ['nvcc-dev', 'nvvm-dev', 'crt-dev', 'cudart', 'cudart-dev', 'cudart-static', 'cccl']
    cuda = ['cuda-{}-tools'.format(tool) for tool in ['nvcc', 'nvvm', 'crt']]
    cuda += ['cuda-{}_{}'.format(part, platform) for part in list(parts) + ['driver-dev']]
    cuda.append('cuda-profiler-api')
    return [solve('compiler', [pin] + list(cuda) + list(gcc_specs(gcc, platform)), cuda + GCC_PACKAGES)] + list([_optional_solve(name, take, version) for name, take in _optional_parts().items()])

def cuda_toolkit(version, archs, directories, nvvm):
    components = {name: dependency(name, trees=[name], include_dirs=both[0], link_dirs=both[1]) for name, both in directories.items()}
    headers = directories['cuda'][0]
    cccl = [directory + '/cccl' for directory in headers[:1]]
    components['host'] = dict(components['cuda']) | {'include_dirs': headers + cccl}
    components['nvvm'] = dependency('nvvm', trees=['nvvm'], link_flags=['-nvvmpath=' + nvvm])
    return {'version': version, 'archs': list(archs), 'components': components, 'host_tree': 'cuda'}

def _locked_toolkit(version, archs, is_arm):
    target = 'targets/sbsa-linux' if is_arm else 'targets/x86_64-linux'
    directories = {}
    for name in ['cuda'] + list(LIBRARY_TREES):
        homes = ['{}/{}'.format(mount(name), target), mount(name)]
        directories[name] = ([home + '/include' for home in homes], [home + '/lib' for home in homes])
    toolkit = cuda_toolkit(version, archs, directories, '.gpu/nvvm/nvvm')
    toolkit['components'].update(GNU_COMPONENTS)
    return toolkit
_WRAPPERS = {'ptxas': PROGRAMS['ptxas.sh'], 'nvlink': PROGRAMS['nvlink.sh']}
CUDA = toolchain('cuda', 'CUDA', '13.0', _solves, {'cuda': tree('compiler', 'CUDA {}', {'drop': UNUSED_FILES, 'scripts': {'targets/*/bin': _WRAPPERS}}), 'cuda-gcc': tree('compiler', 'GCC for CUDA {}', {'drop': UNUSED_FILES}, GCC_PACKAGES)} | dict(_optional_trees()), _locked_toolkit)
_OF_GCC = ['cuda/libgcc_s.so.1', 'cuda/libstdc++.so.6']

def _shared(name, toolkit):
    library, major = (NVIDIA_LIBRARIES[name], toolkit['version'].split('.')[0])
    home, wheel = (library['tree'] or 'cuda', library['wheel'])
    directories = toolkit['components'][home]['link_dirs']
    is_locked = any([tree_of(directory) for directory in directories])
    wheel = wheel.format(major) if not wheel or '{}' in wheel or int(major) >= 13 else '{}-cu{}'.format(wheel, major)
    runtime = home + '-runtime' if len(NVIDIA_LIBRARIES.get(home, library)['packages']) == 2 else home

    def spelled(patterns):
        return [pattern.format(major, previous=int(major) - 1) for pattern in patterns]

    def stub(soname):
        if not is_locked or library['stubs'] == None:
            return ''
        return '{}/{}{}.so'.format(directories[0], library['stubs'], soname.split('.')[0])
    return [shared_library(soname, requirement=wheel, tree=runtime if is_locked and wheel else '', loads=[other for other in spelled(library['loads']) if other != soname], opens=spelled(library['opens']) + _OF_GCC if is_locked and library['tree'] else [], stub=stub(soname), symbols=library['symbols'] if not stub(soname) and (is_locked or not wheel) else '') for soname in spelled(library['sonames'])]

def nvidia_library(label, name, linkage, toolkit):
    if name not in NVIDIA_LIBRARIES:
        fail('{} has `{}` in `libraries`.\nUse any of: {}.'.format(label, name, ', '.join(NVIDIA_LIBRARIES)))
    library, home = (NVIDIA_LIBRARIES[name], library_tree(name, linkage))
    found = toolkit['components'][home] if home else dependency(name)
    if linkage == 'static' and library['wheel']:
        archives = library['archives']
        if archives == None:
            fail('{} asks for a static {}, which pants-gpu cannot link.\nSet `linkage="dynamic"`.'.format(label, name))
        flags = ['-l' + each for each in archives]
        directories = found['link_dirs'][:1] + toolkit['components']['cuda']['link_dirs'][:1]
        paths = ['{}/lib{}.a'.format(d, each) for d in directories if tree_of(d) for each in archives]
        return dict(found) | {'name': name, 'link_flags': flags, 'archives': paths}
    shared = _shared(name, toolkit)
    flags = ['-l:' + each['soname'] for each in shared]
    return dict(found) | {'name': name, 'link_flags': flags, 'shared': shared}

def included_library(toolkit, name):
    return dict(nvidia_library('', name, 'dynamic', toolkit)) | {'as_needed': True}

def cuda_runtime(linked, toolkit):
    archives = ['cudadevrt'] if any([each['rdc'] for each in linked]) else []
    if not any(['cudart' in libraries_of(each) and each['linkage'] == 'dynamic' for each in linked]):
        archives.append('cudart_static')
    runtime = dependency('runtime', trees=['cuda'], link_dirs=toolkit['components']['cuda']['link_dirs'], link_flags=['-l' + name for name in archives], ships=archives, shared=[each for name in NVIDIA_LIBRARIES for each in _shared(name, toolkit)])
    return [runtime, LIBC]
