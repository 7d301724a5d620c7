"""Written by build-support/starlark.py from plan/packages/nvidia.py. Edit that."""

load(':plan/names.bzl', 'unique')
load(':plan/settings.bzl', 'Settings', 'names_linked')
NvidiaLibrary = dict

def _library(tree, headers, symbols, sonames, wheel='', *, package='', only_package='', archives=None, static_packages=(), includes=(), loads=(), opens=(), stubs='stubs/', is_large=False, variable=''):
    static = [package + '-static', package + '-dev'] if package and archives else []
    return {'tree': tree, 'headers': list(headers), 'includes': list(includes), 'symbols': symbols, 'sonames': list(sonames), 'loads': list(loads), 'opens': list(opens), 'stubs': stubs, 'archives': archives, 'wheel': wheel, 'packages': [package, package + '-dev'] if package else [name for name in [only_package] if name], 'static_packages': static + list(static_packages), 'is_large': is_large, 'variable': variable}
_NPP = ['ial', 'icc', 'idei', 'if', 'ig', 'im', 'ist', 'isu', 'itc', 's', 'c']
NVIDIA_LIBRARIES = {'cublas': _library('cublas', ['cublas_v2.h', 'cublas.h', 'cublas_api.h', 'cublasXt.h'], '^cublas', ['libcublas.so.{}', 'libcublasLt.so.{}'], 'nvidia-cublas', package='libcublas', archives=['cublas_static', 'cublasLt_static', 'culibos'], loads=['libcublasLt.so.{}']), 'cublasLt': _library('cublas', ['cublasLt.h'], '^cublasLt', ['libcublasLt.so.{}'], 'nvidia-cublas', archives=['cublasLt_static', 'culibos']), 'cudart': _library('', [], '^cuda[A-Z]', ['libcudart.so.{}'], 'nvidia-cuda-runtime', archives=[], stubs=''), 'cudnn': _library('cudnn', ['cudnn.h', 'cudnn_adv', 'cudnn_backend', 'cudnn_cnn', 'cudnn_graph', 'cudnn_ops', 'cudnn_v'], '^cudnn[A-Z]', ['libcudnn.so.9'], 'nvidia-cudnn-cu{}', package='libcudnn', opens=list(('cudnn-runtime/libcudnn_*.so.9', 'cublas-runtime/libcublasLt.so.{}', 'cuda/libz.so.1')) + list(('nvrtc-runtime/libnvrtc.so.{}', 'nvrtc-runtime/libnvrtc-builtins.so.{}.?')), stubs=None, variable='CUDNN_LIB'), 'cufft': _library('cufft', ['cufft.h', 'cufftXt.h', 'cufftw.h', 'cudalibxt.h'], '^cufft', ['libcufft.so.{previous}', 'libcufftw.so.{previous}'], 'nvidia-cufft', package='libcufft', loads=['libcufft.so.{previous}']), 'curand': _library('curand', ['curand.h', 'curand_'], '^curand', ['libcurand.so.10'], 'nvidia-curand', package='libcurand', archives=['curand_static', 'culibos']), 'cusolver': _library('cusolver', ['cusolverDn.h', 'cusolverMg', 'cusolverRf', 'cusolverSp', 'cusolver_common.h'], '^cusolver', ['libcusolver.so.{previous}', 'libcusolverMg.so.{previous}'], 'nvidia-cusolver', package='libcusolver', loads=['libcublas.so.{}', 'libcusparse.so.12'], includes=['cublas', 'cusparse']), 'cusparse': _library('cusparse', ['cusparse.h', 'cusparse_v2.h'], '^cusparse', ['libcusparse.so.12'], 'nvidia-cusparse', package='libcusparse', loads=['libnvJitLink.so.{}']), 'driver': _library('', ['cuda.h', 'cudaEGL.h', 'cudaGL.h', 'cudaProfiler.h', 'cudaTypedefs.h'], '^cu[A-Z]', ['libcuda.so.1']), 'nccl': _library('nccl', ['nccl.h', 'nccl_device'], '^p?nccl[A-Z]', ['libnccl.so.2'], 'nvidia-nccl-cu{}', only_package='nccl', archives=['nccl_static'], stubs=None, is_large=True), 'npp': _library('npp', ['npp.h', 'nppcore.h', 'nppdefs.h', 'nppi.h', 'nppi_', 'npps.h', 'npps_'], '^npp[isG]', ['libnpp{}.so.{{}}'.format(part) for part in _NPP], 'nvidia-npp', package='libnpp', loads=['libnppc.so.{}']), 'nvjitlink': _library('nvjitlink', ['nvJitLink.h'], '^(__)?nvJitLink', ['libnvJitLink.so.{}'], 'nvidia-nvjitlink', package='libnvjitlink', stubs=None), 'nvjpeg': _library('nvjpeg', ['nvjpeg.h'], '^nvjpeg', ['libnvjpeg.so.{}'], 'nvidia-nvjpeg', package='libnvjpeg'), 'nvml': _library('nvml', ['nvml.h'], '^nvml[A-Z]', ['libnvidia-ml.so.1'], only_package='cuda-nvml-dev'), 'nvrtc': _library('nvrtc', ['nvrtc.h', 'hip/hiprtc.h'], '^nvrtc[A-Z]', ['libnvrtc.so.{}'], 'nvidia-cuda-nvrtc', package='cuda-nvrtc', archives=['nvrtc_static', 'nvrtc-builtins_static', 'nvptxcompiler_static'], static_packages=['libnvptxcompiler-dev_linux-64'], opens=['nvrtc-runtime/libnvrtc-builtins.so.{}.?']), 'nvtx': _library('nvtx', ['nvtx3/nvToolsExt.h', 'nvtx3/'], '^nvtx[A-Z]', [], only_package='cuda-nvtx-dev')}

def with_included(names):
    return sorted(unique(list(names) + list([n for name in names for n in NVIDIA_LIBRARIES[name]['includes']])))

def library_tree(name, linkage):
    tree = NVIDIA_LIBRARIES[name]['tree'] if name in NVIDIA_LIBRARIES else ''
    return tree + '-static' if tree and linkage == 'static' and NVIDIA_LIBRARIES[name]['wheel'] else tree

def named_by_flags(names):
    stems = {soname.split('.')[0][3:]: name for name in sorted(NVIDIA_LIBRARIES) for soname in NVIDIA_LIBRARIES[name]['sonames']}
    return unique([stems[name] for name in names if name in stems])

def libraries_of(settings):
    linked = names_linked(settings) if settings['output'] != 'kernels' else []
    return sorted(unique(settings['libraries'] + named_by_flags(linked)))
