"""Written by build-support/starlark.py from plan/compilers/nvcc.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/common.bzl', 'define_flags', 'dependencies_of', 'editor_flags', 'flags_for', 'host_flags', 'main_file', 'search_flags', 'trees_in', 'unit_step')
load(':plan/compilers/ptxas.bzl', 'archs_of', 'images_from_ptx', 'nvcc_command')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Artifact', 'Job', 'Step', 'Unit', 'Work', 'compiler', 'output', 'step', 'work')
load(':plan/names.bzl', 'mounts', 'unique')
load(':plan/options/nvcc.bzl', 'NVCC_OPTIONS')
_SAFE = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./-_'
_CUDA = mounts(['cuda'])
_AWK = '.gpu/cuda/bin/awk'
_READ = ['-Xcompiler=-no-canonical-prefixes,-fno-canonical-system-headers,@gpu-unit.rsp', '@gpu-unit.cu']
_SPLITTABLE_TOOLKITS = ['12.9', '13.0']

def _plain(path):
    kept = ''.join([path[i] if path[i] in _SAFE else ' ' for i in range(len(path))])
    return '_'.join([part for part in kept.split(' ') if part])

def _response_file(words):
    return ''.join(['"' + word.replace('\\', '\\\\').replace('"', '\\"') + '"\n' for word in words])

def _front_end(job, unit):
    theirs = flags_for('nvcc', dependencies_of(job, unit))
    return nvcc_command(job['settings'], '.gpu/cuda') + theirs

def _naming(job, unit):
    name = _plain(unit['source'])
    if name != unit['source'] or unit['variant']:
        name = '{}/{}'.format(unit['path_hash'], name)
    flags = ['-Xcudafe=--orig_src_path_name={},--orig_src_file_name={}'.format(name, name)]
    seeded = [int(part) for part in job['toolkit']['version'].split('.')[:2]] >= [12, 9]
    return flags + (['--frandom-seed=' + name] if seeded else [])

def _reading_files(main, words):
    lists = {'gpu-unit.cu': _response_file([main]), 'gpu-unit.rsp': _response_file(words)}
    return {'@gpu-unit.cu': ''} | dict(lists)

def _first_lines(job, unit):
    theirs = ['<{}>'.format(name) for each in dependencies_of(job, unit) for name in each['includes']]
    own = ['"{}"'.format(name) for name in unit['includes']]
    return ''.join(['#include {}\n'.format(name) for name in theirs + own])

def _read(job, unit):
    return (['-include', 'gpu-first.h'] if _first_lines(job, unit) else []) + _READ

def _reading_step(job, unit, arch, stage, commands, outputs, inputs):
    dependencies = dependencies_of(job, unit)
    main, files = main_file(unit, 'gpu-instances.cu')
    words = define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    words += job['settings']['host_flags'] if job['for_host'] else []
    files.update(_reading_files(main, words + (['-fmax-include-depth=201'] if files else [])))
    first = _first_lines(job, unit)
    files.update({'gpu-first.h': first} if first else {})
    return unit_step(job, unit, arch, stage, commands, outputs, dict(trees_in(dependencies)) | dict(_CUDA), reads=True, inputs=inputs, files=files, light=stage == 'preprocess')

def _object(job, unit):
    settings, archs = (job['settings'], archs_of(job))
    command = _front_end(job, unit) + _naming(job, unit)
    command.append('-Xcompiler=' + ','.join(host_flags(settings)))
    targets = []
    for each in archs:
        code = each['virtual'].replace('compute_', 'lto_') if settings['lto'] else each['arch']
        targets.append('-gencode=arch={},code={}'.format(each['virtual'], code))
    command += list(unique(targets)) + ['--objdir-as-tempdir', '-c'] + list(_read(job, unit)) + ['-o', 'unit.o']
    title = ', '.join([each['arch'] for each in archs])
    made = _reading_step(job, unit, title, 'object', [command], ['unit.o'], {})
    artifact, rdc = (output(made, 'unit.o'), settings['rdc'])
    return work([made], objects=[{'source': unit['source'], 'artifact': artifact, 'relocatable': rdc}])

def _preprocess(job, unit, virtual):
    return list(_front_end(job, unit)) + ['-gencode=arch={},code={}'.format(virtual, virtual), '-E']

def _prelude(job, unit, virtual):
    settings = job['settings']
    reaches_gcc = unit['shadows'] or any(['compiler' in word for word in settings['routed']['compile']])
    can_split = job['toolkit']['version'] in _SPLITTABLE_TOOLKITS
    if reaches_gcc or settings['debug_info'] != 'none' or (not can_split):
        return None
    sharers = [job['id']] + list([each['name'] for each in unit['dependencies']])
    return step('{}/{}.prelude'.format(unit['id'] if unit['defines'] else '+'.join(sharers), virtual), "CUDA's headers", virtual, 'prelude', [list(_preprocess(job, unit, virtual)) + list(_READ) + ['-Xcompiler=-dD', '-o', 'both.cup'], [_AWK, PROGRAMS['split_prelude.awk'], 'both.cup']], ['prelude.cup', 'prelude.h'], _CUDA, files=_reading_files('./@gpu-unit.cu', define_flags(job, unit, dependencies_of(job, unit))))

def _renumbers(job):
    return job['settings']['debug_info'] == 'none' and (not job['settings']['exact_lines'])

def _preprocess_step(job, unit, virtual, prelude):
    command = _preprocess(job, unit, virtual) + _read(job, unit)
    command += ['-Xcompiler=-imacros,.gpu-prelude.h'] if prelude else []
    commands, outputs = ([list(command) + ['-o', 'unit.cup']], ['unit.cup'])
    if _renumbers(job):
        commands = [list(command) + ['-o', 'exact.cup'], [_AWK, PROGRAMS['renumber.awk'], 'exact.cup']]
        outputs.append('lines.txt')
    inputs = {'.gpu-prelude.h': output(prelude, 'prelude.h')} if prelude else {}
    return _reading_step(job, unit, virtual, 'preprocess', commands, outputs, inputs)

def _to_ptx(job, unit, virtual):
    prelude = _prelude(job, unit, virtual)
    text = _preprocess_step(job, unit, virtual, prelude)
    steps, inputs = ([text], {'unit.cup': output(text, 'unit.cup')})
    join = []
    if prelude:
        steps = [prelude, text]
        inputs = {'own.cup': inputs['unit.cup'], 'prelude.cup': output(prelude, 'prelude.cup')}
        join = [[_AWK, PROGRAMS['join.awk'], 'prelude.cup', 'own.cup']]

    def compiled(stage, arguments, outputs):
        commands = list(join) + [list(_front_end(job, unit)) + list(_naming(job, unit)) + ['unit.cup'] + list(arguments)]
        table = text['name'] if _renumbers(job) else ''
        return unit_step(job, unit, virtual, stage, commands, outputs, _CUDA, inputs=inputs, line_table=table)
    records = '-Xcicc=--gen_device_file_name=unit.gpu,--stub_file_name=unit.stub,--gen_c_file_name=unit.c,--include_file_name=unit.fatbin.c'
    files = {'ptx': 'unit.ptx', 'device': 'unit.gpu', 'stub': 'unit.stub'}
    arguments = [records, '-arch=' + virtual, '--ptx', '-o', 'unit.ptx']
    ptx = compiled('ptx', arguments, list(files.values()))
    made = {role: output(ptx, file) for role, file in files.items()}
    if not job['settings']['lto']:
        return (list(steps) + [ptx], made)
    target = '-gencode=arch={},code={}'.format(virtual, virtual.replace('compute_', 'lto_'))
    lto = compiled('lto', [target, '-w', '--fatbin', '-o', 'unit.fatbin'], ['unit.fatbin'])
    return (list(steps) + [ptx, lto], dict(made) | {'lto': output(lto, 'unit.fatbin')})

def _compile(job, unit):
    return _object(job, unit) if job['for_host'] else images_from_ptx(job, unit, _to_ptx)

def _editor(job, unit):
    toolkit, dependencies = (job['toolkit']['components']['cuda'], dependencies_of(job, unit))
    words = ['-xcuda', '-nocudainc', '-nocudalib', '-Xclang', '-target-sdk-version=12.0']
    words += ['-include', '__clang_cuda_runtime_wrapper.h']
    for directory in toolkit['include_dirs']:
        words += ['-isystem', directory, '-isystem', directory + '/cccl']
    words += ['--cuda-host-only', '--no-cuda-version-check']
    words += ['-std=' + job['settings']['std']] + list(editor_flags(job, unit, dependencies))
    return (words, [toolkit] + list(dependencies))
NVCC = compiler('nvcc', ['.cu'], _compile, takes=['defines', 'fast_math', 'max_registers', 'optimization', 'std'], options=NVCC_OPTIONS, is_c_family=True, editor=_editor)
