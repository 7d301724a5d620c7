"""Written by build-support/starlark.py from plan/imports.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency', 'Release', 'dependency')
load(':plan/model.bzl', 'Import')
load(':plan/packages/model.bzl', 'PythonLibrary', 'PythonRuntime')
load(':plan/platforms/model.bzl', 'Request')
load(':plan/registry.bzl', 'PLATFORMS', 'PYTHON_LIBRARIES')
load(':plan/settings.bzl', 'macro_value')
Used = dict

def used_libraries(request):
    units = [unit for each in request['libraries'] for unit in each['units']]
    used = {each['name']: {'known': PYTHON_LIBRARIES[each['release']['name']], 'release': each['release'], 'dependency': each} for unit in units for each in unit['dependencies'] if each['release']}
    return list(used.values())

def _is_stable(request, used, runtime):
    if any([macro_value(request['libraries'][0]['settings'], m) for m in runtime['stable_macros']]):
        return True
    names = [n for each in request['libraries'] for u in each['units'] for n in u['outside']]
    own = [name for name in names if name.startswith(tuple(used['known']['prefixes']))]
    return all([name.startswith(tuple(runtime['stable_headers'])) for name in own])

def _check_gpu(request, used):
    theirs, ours = (used['release']['cuda'], request['toolkit']['version'])
    built = '{} {}'.format(used['known']['title'], used['release']['version'])
    if request['host_only'] or not theirs:
        return
    if PLATFORMS[request['platform']]['name'] != 'cuda':
        fail('{} is built for AMD\'s GPUs, and its {} for CUDA {}.\nLock a wheel for ROCm, or set `platform="nvidia"`.'.format(request['label'], built, theirs))
    setting = request['version_setting'].format(theirs.split('.')[0] + '.<minor>')
    if theirs.split('.')[0] != ours.split('.')[0]:
        fail('{} is compiled with CUDA {}, and its {} is built for CUDA {}.\nSet {}, or lock a wheel for CUDA {}.'.format(request['label'], ours, built, theirs, setting, ours.split('.')[0]))

def _calls_gpu(request, used):
    return not request['host_only'] and used['release']['cuda'] != ''

def link_dependency(request, used, is_versioned):
    runtime, name = (used['known']['runtime'], used['known']['name'] + '-runtime')
    if not runtime:
        return dependency(name)
    _check_gpu(request, used)
    is_stable = _is_stable(request, used, runtime)
    sonames = runtime['sonames'] + (runtime['gpu_sonames'] if _calls_gpu(request, used) else [])
    return dependency(name, loaded=sonames + (runtime['python_sonames'] if is_versioned and (not is_stable) else []), undefined=runtime['stable_symbols'] + ([] if is_stable else runtime['symbols']))

def import_of(request, used):
    runtime, version, oldest = (used['known']['runtime'], used['release']['version'], '')
    if runtime and _is_stable(request, used, runtime):
        given = macro_value(request['libraries'][0]['settings'], runtime['stable_macros'][0])
        digits = given.lower().removeprefix('0x').rstrip('ul')
        oldest = '.'.join(version.split('.')[:2])
        if len(digits) in [15, 16] and (not digits.strip('0123456789abcdef')):
            oldest = '{}.{}'.format(int(digits[:-14], 16), int(digits[-14:-12], 16))
    return {'name': used['known']['name'], 'title': used['known']['title'], 'version': version, 'oldest': oldest, 'cuda': used['release']['cuda'] if _calls_gpu(request, used) else ''}
