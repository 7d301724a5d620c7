"""Written by build-support/starlark.py from plan/compilers/ptxas.py. Edit that."""

load(':plan/compilers/common.bzl', 'unit_step')
load(':plan/model.bzl', 'LOG', 'Arch', 'Artifact', 'Job', 'Step', 'Unit', 'Work', 'compiler', 'evidence', 'image', 'merged', 'output', 'source_of', 'work')
load(':plan/names.bzl', 'mounts')
load(':plan/settings.bzl', 'Settings')

def nvcc_command(settings, home):
    command = [home + '/bin/nvcc', '-ccbin', home + '/bin/g++', '-std=' + settings['std']]
    command += {'full': ['-G'], 'lines': ['-lineinfo'], 'none': []}[settings['debug_info']]
    if settings['optimization'] == 'none' and settings['debug_info'] != 'full':
        command += ['-Xcicc=-O0', '-Xptxas=-O0']
    if settings['rdc']:
        command.append('-rdc=true')
    if settings['fast_math']:
        command.append('--use_fast_math')
    if settings['max_registers']:
        command.append('-maxrregcount={}'.format(settings['max_registers']))
    if settings['warnings_as_errors']:
        command.append('-Werror=all-warnings')
    return command + settings['routed']['compile']

def archs_of(job):
    rdc = job['settings']['rdc']
    return [each for each in job['archs'] if not rdc or each['arch'].startswith('sm_')]

def cubin_step(job, unit, arch, ptx):
    home = '.gpu/assembler'
    command = nvcc_command(job['settings'], home)
    command += ['-Xptxas=-v', '-arch=' + arch, '--cubin', 'unit.ptx', '-o', 'unit.cubin']
    inputs = {'unit.ptx': ptx}
    return unit_step(job, unit, arch, 'cubin', [command], ['unit.cubin'], {home: 'cuda'}, inputs=inputs)

def _fatbin(job, unit, built):
    command = ['.gpu/cuda/bin/fatbinary', '-64', '--create=unit.fatbin']
    command += job['settings']['routed']['fatbin']
    inputs = {each['arch']: each['artifact'] for each in built['images']}
    for arch in inputs:
        kind, code = arch.split('_')
        command.append('--image3=kind={},sm={},file={}'.format('elf' if kind == 'sm' else 'ptx', code, arch))
    tools, outputs = (mounts(['cuda']), ['unit.fatbin'])
    made = unit_step(job, unit, 'all', 'fatbin', [command], outputs, tools, inputs=inputs, light=True)
    return work([made], extras={unit['id'] + '.fatbin': output(made, 'unit.fatbin')})

def _image(job, unit, arch, steps, made):
    files = {role: artifact for role, artifact in made.items() if role != 'lto'}
    artifact = made.get('lto', made['ptx'])
    if 'lto' not in made and arch.startswith('sm_'):
        cubin = cubin_step(job, unit, arch, artifact)
        steps, artifact = (list(steps) + [cubin], output(cubin, 'unit.cubin'))
        files.update({'usage': output(cubin, LOG), 'cubin': artifact})
    elif artifact['unit']:
        cubin = cubin_step(job, unit, arch.replace('compute_', 'sm_'), artifact)
        steps = list(steps) + [cubin]
        files['checked'] = output(cubin, LOG)
    name = '{}.{}.{}'.format(unit['id'], arch, artifact['file'].split('.')[-1])
    images, rdc = ([image(unit['source'], arch, name, artifact)], job['settings']['rdc'])
    return work(steps, images=[] if rdc else images, relocatable=images if rdc else [], evidence=[evidence(unit['source'], arch, 'cuda', files, unit['mentions'])])

def images_from_ptx(job, unit, to_ptx):
    if job['for_host']:
        fail('{} has host code, which cannot launch the kernels of {}.\nMove that file to a library with `output="kernels"` and no `rdc`.'.format(job['label'], unit['source']))
    works = []
    for each in archs_of(job):
        steps, made = to_ptx(job, unit, each['virtual'])
        works.append(_image(job, unit, each['arch'], steps, dict(made)))
    built = merged(works)
    return merged([built, _fatbin(job, unit, built)]) if built['images'] else built

def _as_it_is(job, unit, virtual):
    return ([], {'ptx': source_of(unit)})
PTXAS = compiler('ptxas', ['.ptx'], lambda job, unit: images_from_ptx(job, unit, _as_it_is), takes=['max_registers', 'optimization'])
