"""Written by build-support/starlark.py from plan/platforms/cuda.py. Edit that."""

load(':plan/compilers/gcc.bzl', 'GCC')
load(':plan/compilers/hip_clang.bzl', 'HIP_CLANG')
load(':plan/compilers/nvcc.bzl', 'NVCC')
load(':plan/compilers/ptxas.bzl', 'PTXAS')
load(':plan/compilers/rustc.bzl', 'RUSTC')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/device_link.bzl', 'archive_inputs', 'linked_images', 'with_object')
load(':plan/model.bzl', 'LOG', 'Arch', 'Artifact', 'Image', 'Job', 'Step', 'Unit', 'Work', 'output', 'step', 'tool')
load(':plan/names.bzl', 'mounts')
load(':plan/options/clang.bzl', 'HIP_LANGUAGE')
load(':plan/packages/cuda.bzl', 'cuda_runtime', 'included_library', 'nvidia_library')
load(':plan/packages/gcc.bzl', 'LIBC')
load(':plan/packages/nvidia.bzl', 'libraries_of')
load(':plan/packages/rocm.bzl', 'HIP_ON_NVIDIA')
load(':plan/platforms/cuda_archs.bzl', 'resolve_archs')
load(':plan/platforms/model.bzl', 'Platform', 'Request')
load(':plan/settings.bzl', 'Settings')
_NVCC = ['.gpu/cuda/bin/nvcc', '-ccbin', '.gpu/cuda/bin/g++']

def _archs(request):
    archs = resolve_archs(request)
    is_linked = any([each['settings']['rdc'] for each in request['libraries']])
    if is_linked and (not any([each['arch'].startswith('sm_') for each in archs])):
        fail('{} is device-linked, and its `archs` give only PTX, which cannot be linked.\nAdd a real architecture, such as sm_90.'.format(request['label']))
    return archs

def _dependencies(request, settings):
    return [nvidia_library(request['label'], name, settings['linkage'], request['toolkit']) for name in libraries_of(settings)]

def _runtime(request):
    if request['host_only']:
        return [LIBC]
    return cuda_runtime([each['settings'] for each in request['libraries']], request['toolkit'])

def _hip_runtime(request):
    driver = [] if request['host_only'] else [included_library(request['toolkit'], 'driver')]
    return driver + _runtime(request)

def _link_step(job, arch, commands, inputs, file, files):
    optimiser = job['toolkit']['components']['nvvm']['trees'] if job['settings']['lto'] else []
    name, tools = (arch + '.link', mounts(['cuda'] + list(optimiser)))
    return step(name, '', arch, 'device link', commands, [file], tools, inputs=inputs, files=files)

def _for_the_optimiser(settings):
    flags = ['-maxrregcount={}'.format(settings['max_registers'])] if settings['max_registers'] else []
    return flags + (['-Xptxas', '-O0'] if settings['optimization'] == 'none' else [])

def _link_cubin(job, arch, images, archives):
    settings, components = (job['settings'], job['toolkit']['components'])
    inputs = {'{}.{}'.format(index, each['artifact']['file'].split('.')[-1]): each['artifact'] for index, each in enumerate(images)}
    inputs.update(archive_inputs(archives))
    command = ['.gpu/cuda/bin/nvlink', '-v', '--arch=' + arch, '-o', 'unit.cubin'] + list(inputs)
    command += list(['-L' + directory for directory in components['cuda']['link_dirs']]) + ['-lcudadevrt']
    command += ['-g'] if settings['debug_info'] == 'full' else []
    command += ['-Werror'] if settings['warnings_as_errors'] else []
    command += settings['routed']['device_link']
    if not settings['lto']:
        return _link_step(job, arch, [command], inputs, 'unit.cubin', {})
    number = arch.replace('sm_', '')
    empty = list(_NVCC) + ['-w', '-dc', '--objdir-as-tempdir', 'empty.cu']
    empty.append('-gencode=arch=compute_{},code=lto_{}'.format(number, number))
    empty += (['--use_fast_math'] if settings['fast_math'] else []) + settings['routed']['math']
    command += _for_the_optimiser(settings) + settings['routed']['lto_link']
    command += ['empty.o', '-dlto'] + list(components['nvvm']['link_flags']) + ['-Xptxas', '-v']
    return _link_step(job, arch, [empty, command], inputs, 'unit.cubin', {'empty.cu': ''})

def _link_objects(job, compiled, archives):
    settings = job['settings']
    relocatable = [each for each in compiled['objects'] if each['relocatable']]
    if not relocatable and (not (archives and settings['rdc'])):
        return compiled
    inputs = {'{}.o'.format(index): each['artifact'] for index, each in enumerate(relocatable)}
    inputs.update(archive_inputs(archives))
    command = list(_NVCC) + ['-dlink', '--keep', '-o', 'unit.o']
    command.append('-Xcompiler=-fPIC,-no-canonical-prefixes')
    command += ['-G'] if settings['debug_info'] == 'full' else []
    real = [each for each in job['archs'] if each['arch'].startswith('sm_')]
    command += ['-gencode=arch={},code={}'.format(each['virtual'], each['arch']) for each in real]
    command += ['-dlto'] + list(_for_the_optimiser(settings)) if settings['lto'] else []
    command += ['-Werror=all-warnings'] if settings['warnings_as_errors'] else []
    command += settings['routed']['link_driver']
    return with_object(compiled, _link_step(job, 'all', [list(command) + list(inputs)], inputs, 'unit.o', {}))

def _link(name, job, compiled, archives):
    if job['for_host']:
        return _link_objects(job, compiled, archives)
    if archives and (not job['settings']['rdc']):
        fail('{} has {}, and links nothing.\nSet `rdc=True`.'.format(job['label'], archives[0]['source']))

    def link(arch, images):
        made = _link_cubin(job, arch, images, archives)
        return ([made], output(made, 'unit.cubin'), output(made, LOG))
    return linked_images(name, compiled, archives, link) if job['settings']['rdc'] else compiled
CUDA_PLATFORM = {'name': 'cuda', 'alias': 'cuda_library', 'toolchain': 'cuda', 'compilers': [NVCC, PTXAS, RUSTC, GCC], 'default_archs': ['sm_80', 'sm_90', 'compute_90'], 'archs': _archs, 'release': lambda request: request['toolkit']['version'], 'dependencies': _dependencies, 'runtime': _runtime, 'host_trees': {'cuda': 'cuda-gcc'}, 'library': included_library, 'link': _link, 'embeds': False, 'demangler': tool(['.gpu/cuda/bin/c++filt', '--no-recurse-limit']), 'disassembler': tool(['.gpu/nvdisasm/bin/nvdisasm', '--print-code'])}
HIP_NVIDIA_PLATFORM = dict(CUDA_PLATFORM) | {'alias': 'hip_library', 'compilers': [dict(NVCC) | {'suffixes': HIP_CLANG['suffixes'], 'options': [HIP_LANGUAGE] + list(NVCC['options'])}, GCC], 'dependencies': lambda request, settings: list(_dependencies(request, settings)) + [HIP_ON_NVIDIA], 'runtime': _hip_runtime}
