"""Written by build-support/starlark.py from plan/compilers/nvcc_host.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/common.bzl', 'HOST', 'define_flags', 'dependencies_of', 'host_flags', 'renumbers', 'unit_step')
load(':plan/compilers/nvcc_device.bzl', 'MODULE_ID', 'SOURCE', 'STUB', 'cicc_step', 'device_text', 'module_id', 'naming', 'stub_file')
load(':plan/compilers/nvcc_text.bzl', 'ANY_ARCH', 'AWK', 'CUDA', 'GCC_WORDS', 'gencode', 'only', 'preprocessed', 'response_file')
load(':plan/compilers/ptxas.bzl', 'archs_of', 'cubin_step')
load(':plan/model.bzl', 'Artifact', 'Job', 'Step', 'Unit', 'Work', 'host_object', 'output', 'work')
load(':plan/names.bzl', 'unique')
_TEXT = 'unit.cudafe1.cpp'

def _text_file(job):
    return 'unit.cpp' if renumbers(job) else _TEXT

def _split(job, unit):
    text = preprocessed(job, unit, HOST, 'unit.cpp4.ii')
    arguments = list(naming(job, unit)) + list(ANY_ARCH) + [SOURCE]
    commands = list(text['commands']) + [only('cudafe++ *', '', job, unit, arguments)]
    commands += [[AWK, PROGRAMS['host_text.awk'], _TEXT]] if renumbers(job) else []
    made = unit_step(job, unit, HOST, 'split', commands, [_text_file(job), MODULE_ID] + list(['lines.txt'] if renumbers(job) else []), CUDA, inputs=text['inputs'], files={SOURCE: ''}, line_table=text['line_table'])
    return list(text['steps']) + [made]

def _fatbinary(job, unit, images):
    words = ' '.join(['--image3=' + each for each in images])
    target = [gencode(archs_of(job)[0]['virtual'])] if images else ANY_ARCH
    return only('fatbinary *', words, job, unit, list(target) + [SOURCE])

def _object(job, unit, split, stub):
    settings = job['settings']
    words = define_flags(job, unit, dependencies_of(job, unit))
    words += host_flags(settings) + settings['host_flags']
    arguments = list(naming(job, unit)) + list(ANY_ARCH) + [GCC_WORDS, SOURCE]
    commands = [_fatbinary(job, unit, []), only('* -c *', '-o unit.o', job, unit, arguments)]
    return unit_step(job, unit, HOST, 'object', commands, ['unit.o'], CUDA, inputs={_TEXT: output(split, _text_file(job)), STUB: stub}, files={SOURCE: '', 'gpu-unit.rsp': response_file(words)}, line_table=split['name'] if renumbers(job) else '')

def _with_fatbin(job, unit, host, images):
    kinds = {'unit.cubin': 'elf', 'unit.ptx': 'ptx', 'unit.ltoir': 'nvvm'}
    described = ['kind={},sm={},file={}'.format(kinds[each['file']], arch.split('_')[1], arch) for arch, each in images.items()]
    section = '__nv_relfatbin' if job['settings']['rdc'] else '.nv_fatbin'
    fill = ['.gpu/cuda/bin/objcopy', '--update-section={}=unit.fatbin'.format(section)]
    fill += ['--wildcard', '--localize-symbol=*__device_stub_*{}*'.format(module_id(unit))]
    return unit_step(job, unit, ', '.join(images), 'fatbin', [_fatbinary(job, unit, described), list(fill) + ['host.o', 'unit.o']], ['unit.o'], CUDA, inputs={'host.o': output(host, 'unit.o')} | dict(images), files={SOURCE: ''}, light=True)

def compile_with_host(job, unit):
    settings, archs, steps = (job['settings'], archs_of(job), _split(job, unit))
    split, is_lto = (steps[-1], settings['lto'])
    given_id = output(split, MODULE_ID) if settings['rdc'] else None
    compiled = {}
    for virtual in unique([each['virtual'] for each in archs]):
        text = device_text(job, unit, virtual)
        made = cicc_step(job, unit, virtual, text, 'lto' if is_lto else 'ptx', given_id)
        compiled[virtual] = made
        steps += list(text['steps']) + [made]
    images = {}
    for each in archs:
        code = output(compiled[each['virtual']], 'unit.ltoir' if is_lto else 'unit.ptx')
        if not is_lto and each['arch'].startswith('sm_'):
            steps.append(cubin_step(job, unit, each['arch'], code))
            code = output(steps[-1], 'unit.cubin')
        images[each['virtual'].replace('compute_', 'lto_') if is_lto else each['arch']] = code
    newest = sorted(compiled, key=lambda virtual: int(virtual.split('_')[1].rstrip('af')))[-1]
    host = _object(job, unit, split, output(compiled[newest], stub_file(job)))
    whole = _with_fatbin(job, unit, host, images)
    built = host_object(unit['source'], output(whole, 'unit.o'), archs=[each['arch'] for each in archs], relocatable=settings['rdc'], typed=output(host, 'unit.o'))
    return work(list(steps) + [host, whole], objects=[built])
