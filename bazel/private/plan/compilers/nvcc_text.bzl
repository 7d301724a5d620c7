"""Written by build-support/starlark.py from plan/compilers/nvcc_text.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/common.bzl', 'HOST', 'code_flags', 'define_flags', 'dependencies_of', 'flags_for', 'main_file', 'renumbers', 'search_flags', 'trees_in', 'unit_step')
load(':plan/compilers/ptxas.bzl', 'archs_of', 'nvcc_command')
load(':plan/model.bzl', 'Artifact', 'Job', 'Step', 'Unit', 'output', 'step')
load(':plan/names.bzl', 'mounts', 'unique')
CUDA = mounts(['cuda'])
AWK = '.gpu/cuda/bin/awk'
ANY_ARCH = ['-Wno-deprecated-gpu-targets']
GCC_WORDS = '-Xcompiler=-no-canonical-prefixes,-fno-canonical-system-headers,@gpu-unit.rsp'
_SPLITTABLE_TOOLKITS = ['12.9', '13.0']

def response_file(words):
    return ''.join(['"' + word.replace('\\', '\\\\').replace('"', '\\"') + '"\n' for word in words])

def only(pattern, words, job, unit, arguments):
    theirs = flags_for('nvcc', dependencies_of(job, unit))
    nvcc = list(nvcc_command(job['settings'], '.gpu/cuda')) + list(theirs) + ['-c'] + list(arguments)
    return ['/bin/sh', '-c', PROGRAMS['only.sh'], pattern, words] + list(nvcc)

def gencode(virtual, code=''):
    return '-gencode=arch={},code={}'.format(virtual, code or virtual)

def _preprocess(job, unit, side, virtuals, made, more):
    name = 'cpp4' if side == HOST else '{}.cpp1'.format(side) if len(virtuals) > 1 else 'cpp1'
    targets = [gencode(virtual) for virtual in virtuals] or ANY_ARCH
    arguments = list(targets) + [GCC_WORDS] + list(more) + ['@gpu-unit.cu']
    return only('* -E *.{}.ii*'.format(name), '-o ' + made, job, unit, arguments)

def _reading_files(main, words):
    lists = {'gpu-unit.cu': response_file([main]), 'gpu-unit.rsp': response_file(words)}
    return {'@gpu-unit.cu': ''} | dict(lists)

def _prelude(job, unit, side):
    settings = job['settings']
    reaches_gcc = any(['compiler' in word for word in settings['routed']['compile']])
    if reaches_gcc or unit['shadows'] or (job['for_host'] and settings['host_flags']):
        return None
    if settings['debug_info'] != 'none' or job['toolkit']['version'] not in _SPLITTABLE_TOOLKITS:
        return None
    words = define_flags(job, unit, dependencies_of(job, unit))
    words += code_flags(settings) if side == HOST else []
    virtuals = [] if side == HOST else [side]
    sharers = [job['id']] + list([each['name'] for each in unit['dependencies']])
    owner = unit['reads'] if unit['defines'] or unit['variant'] else '+'.join(sharers)
    return step('{}/{}.prelude'.format(owner, side.replace(' ', '-')), "CUDA's headers", side, 'prelude', [_preprocess(job, unit, side, virtuals, 'both.cup', ['-Xcompiler=-dD']), [AWK, PROGRAMS['split_prelude.awk'], 'both.cup']], ['prelude.cup', 'prelude.h'], CUDA, files=_reading_files('./@gpu-unit.cu', words))

def _first_lines(job, unit):
    theirs = ['<{}>'.format(name) for each in dependencies_of(job, unit) for name in each['includes']]
    own = ['"{}"'.format(name) for name in unit['includes']]
    return ''.join(['#include {}\n'.format(name) for name in theirs + own])

def _reading_step(job, unit, side, prelude):
    settings, dependencies = (job['settings'], dependencies_of(job, unit))
    main, files = main_file(job, unit, 'gpu-instances.cu')
    words = define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    words += code_flags(settings) + settings['host_flags'] if job['for_host'] else []
    files.update(_reading_files(main, words + (['-fmax-include-depth=201'] if files else [])))
    first = _first_lines(job, unit)
    files.update({'gpu-first.h': first} if first else {})
    more = ['-include', 'gpu-first.h'] if first else []
    more += ['-Xcompiler=-imacros,.gpu-prelude.h'] if prelude else []
    virtuals = unique([each['virtual'] for each in archs_of(job)]) if job['for_host'] else [side]
    commands, outputs = ([_preprocess(job, unit, side, virtuals, 'unit.cup', more)], ['unit.cup'])
    if renumbers(job):
        commands = [_preprocess(job, unit, side, virtuals, 'exact.cup', more), [AWK, PROGRAMS['renumber.awk'], 'exact.cup']]
        outputs.append('lines.txt')
    return unit_step(job, unit, side, 'preprocess', commands, outputs, dict(trees_in(dependencies)) | dict(CUDA), reads=True, inputs={'.gpu-prelude.h': output(prelude, 'prelude.h')} if prelude else {}, files=files, light=True)
Text = dict

def preprocessed(job, unit, side, file):
    prelude = _prelude(job, unit, side)
    own = _reading_step(job, unit, side, prelude)
    table, text = (own['name'] if renumbers(job) else '', output(own, 'unit.cup'))
    if not prelude:
        return {'steps': [own], 'inputs': {file: text}, 'commands': [], 'line_table': table}
    inputs = {'prelude.cup': output(prelude, 'prelude.cup'), 'own.cup': text}
    join = [AWK, '-v', 'made=' + file, PROGRAMS['join.awk']] + list(inputs)
    return {'steps': [prelude, own], 'inputs': inputs, 'commands': [join], 'line_table': table}
