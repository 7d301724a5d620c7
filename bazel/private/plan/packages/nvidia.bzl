"""Written by build-support/starlark.py from plan/packages/nvidia.py. Edit that."""

load(':plan/names.bzl', 'unique')
load(':plan/settings.bzl', 'Settings')
NvidiaLibrary = dict

def _library(tree, sonames, archives, wheel, *, packages=(), static_packages=(), header='', variable=''):
    return {'tree': tree, 'sonames': list(sonames), 'archives': archives, 'wheel': wheel, 'packages': list(packages), 'static_packages': list(static_packages), 'header': header, 'variable': variable}
NVIDIA_LIBRARIES = {'cublas': _library('cublas', ['libcublas.so.{}', 'libcublasLt.so.{}'], ['cublas_static', 'cublasLt_static', 'culibos'], 'nvidia-cublas', packages=['libcublas', 'libcublas-dev'], static_packages=['libcublas-static', 'libcublas-dev'], header='cublasLt.h'), 'cublasLt': _library('cublas', ['libcublasLt.so.{}'], ['cublasLt_static', 'culibos'], 'nvidia-cublas'), 'cudart': _library('', ['libcudart.so.{}'], [], 'nvidia-cuda-runtime'), 'cudnn': _library('cudnn', ['libcudnn.so.9'], None, 'nvidia-cudnn-cu{}', packages=['libcudnn', 'libcudnn-dev'], header='cudnn.h', variable='CUDNN_LIB'), 'curand': _library('curand', ['libcurand.so.10'], ['curand_static', 'culibos'], 'nvidia-curand', packages=['libcurand', 'libcurand-dev'], static_packages=['libcurand-static', 'libcurand-dev'], header='curand.h'), 'driver': _library('', [], [], ''), 'nccl': _library('nccl', ['libnccl.so.2'], ['nccl_static'], 'nvidia-nccl-cu{}', packages=['nccl'], header='nccl.h'), 'nvrtc': _library('nvrtc', ['libnvrtc.so.{}'], ['nvrtc_static', 'nvrtc-builtins_static', 'nvptxcompiler_static'], 'nvidia-cuda-nvrtc', packages=['cuda-nvrtc', 'cuda-nvrtc-dev'], static_packages=['cuda-nvrtc-static', 'cuda-nvrtc-dev', 'libnvptxcompiler-dev_linux-64'], header='nvrtc.h')}

def library_tree(name, linkage):
    tree = NVIDIA_LIBRARIES[name]['tree'] if name in NVIDIA_LIBRARIES else ''
    return tree + '-static' if tree and linkage == 'static' else tree

def named_by_flags(names):
    spelled = [{'cuda': 'driver'}.get(name, name) for name in names]
    return [name for name in spelled if name in NVIDIA_LIBRARIES]

def libraries_of(settings):
    linked = settings['routed']['libraries'] if settings['output'] != 'kernels' else []
    return sorted(unique(settings['libraries'] + named_by_flags(linked)))
