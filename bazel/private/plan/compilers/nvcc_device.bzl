"""Written by build-support/starlark.py from plan/compilers/nvcc_device.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/common.bzl', 'renumbers', 'unit_step')
load(':plan/compilers/nvcc_text.bzl', 'AWK', 'CUDA', 'Text', 'gencode', 'only', 'preprocessed')
load(':plan/model.bzl', 'Artifact', 'Job', 'Step', 'Unit', 'output')
load(':plan/names.bzl', 'plain')
SOURCE = 'unit.cu'
MODULE_ID = 'unit.module_id'
STUB = 'unit.cudafe1.stub.c'

def naming(job, unit):
    name = plain(unit['source'], './-')
    if name != unit['source'] or unit['variant'] or unit['repeat']:
        name = '{}/{}'.format(unit['path_hash'], name)
    flags = ['-Xcudafe=--orig_src_path_name={},--orig_src_file_name={}'.format(name, name)]
    seeded = [int(part) for part in job['toolkit']['version'].split('.')[:2]] >= [12, 9]
    return flags + (['--frandom-seed=' + name] if seeded else [])

def module_id(unit):
    return '_{}_cu'.format(unit['path_hash'])

def stub_file(job):
    return 'unit.stub' if renumbers(job) else STUB

def device_text(job, unit, virtual):
    return preprocessed(job, unit, virtual, 'unit.cpp1.ii')

def cicc_step(job, unit, virtual, text, stage, given_id=None):
    is_lto = stage == 'lto'
    made = 'unit.ltoir' if is_lto else 'unit.ptx'
    target = gencode(virtual, virtual.replace('compute_', 'lto_') if is_lto else virtual)
    arguments = list(naming(job, unit)) + [target, SOURCE]
    commands = list(text['commands']) + [only('*/cicc? *', '-o ' + made, job, unit, arguments)]
    outputs = [made, 'unit.cudafe1.gpu', stub_file(job)]
    if renumbers(job):
        commands.append([AWK, PROGRAMS['stable_stub.awk'], STUB])
    is_assembled = any([e['virtual'] == virtual and e['arch'] != virtual for e in job['archs']])
    if not is_lto and (not is_assembled):
        commands.append(['.gpu/cuda/bin/ptxas', '-arch=' + virtual, made])
    if is_lto and (not job['for_host']):
        image = '--image3=kind=nvvm,sm={},file={}'.format(virtual.split('_')[1], made)
        commands.append(only('fatbinary *', image, job, unit, arguments))
        outputs.append('unit.fatbin')
    return unit_step(job, unit, virtual, stage, commands, outputs, CUDA, inputs=dict(text['inputs']) | dict({MODULE_ID: given_id} if given_id else {}), files={SOURCE: ''} | dict({} if given_id else {MODULE_ID: module_id(unit)}), line_table=text['line_table'])

def to_ptx(job, unit, virtual):
    text = device_text(job, unit, virtual)
    steps = [cicc_step(job, unit, virtual, text, 'ptx')]
    files = {'ptx': 'unit.ptx', 'device': 'unit.cudafe1.gpu', 'stub': stub_file(job)}
    made = {role: output(steps[0], file) for role, file in files.items()}
    if job['settings']['lto']:
        steps.append(cicc_step(job, unit, virtual, text, 'lto'))
        made['lto'] = output(steps[1], 'unit.fatbin')
    return (text['steps'] + steps, made)
