"""Written by build-support/starlark.py from plan/compilers/common.py. Edit that."""

load(':plan/model.bzl', 'Artifact', 'Dependency', 'Job', 'Step', 'Unit', 'step')
load(':plan/names.bzl', 'mounts', 'unique')
load(':plan/settings.bzl', 'Settings')
HOST = 'the host'

def dependencies_of(job, unit):
    every = list(job['dependencies']) + list(unit['dependencies'])
    return sorted(every, key=lambda each: bool(each['includes']))

def trees_in(dependencies):
    return mounts([tree for each in dependencies for tree in each['trees']])

def unit_step(job, unit, arch, stage, commands, outputs, tools, *, reads=False, inputs=None, files=None, env=None, line_table='', prints_data=False, light=False):
    first = arch.split(',')[0].replace(':', '_').replace(' ', '-')
    heavy = job['settings']['heavy'] or any([each['heavy'] for each in dependencies_of(job, unit)])
    return step('{}/{}.{}'.format(unit['id'], first, stage), unit['source'], arch, stage, commands, outputs, tools, reads=unit['id'] if reads else '', inputs=inputs, files=files, env=env, line_table=line_table, prints_data=prints_data, heavy=heavy and (not light))

def is_macro(flag):
    return flag[:2] in ['-D', '-U'] and len(flag) > 2

def macros_among(flags):
    return [flag for flag in flags if is_macro(flag)]

def define_flags(job, unit, dependencies):
    theirs = [define for each in dependencies for define in each['defines']]
    return ['-D' + define for define in list(job['settings']['defines']) + list(unit['defines']) + list(theirs)]

def search_flags(unit, dependencies):
    theirs = unique([directory for each in dependencies for directory in each['include_dirs']])
    flags = [word for directory in unit['include_dirs'] for word in ['-I', directory or '.']]
    return flags + [word for directory in theirs for word in ['-isystem', directory]]

def include_flags(dependencies):
    headers = [header for each in dependencies for header in each['includes']]
    return [word for header in headers for word in ['-include', header]]

def flags_for(compiler, dependencies):
    return [flag for each in dependencies for flag in each['compile_flags'].get(compiler, [])]

def editor_flags(job, unit, dependencies):
    flags, with_a_path = (job['settings']['flags'], ['-include', '-idirafter'])
    own = [flag for index, flag in enumerate(flags) if is_macro(flag) or flag in with_a_path or (index > 0 and flags[index - 1] in with_a_path)]
    return list(define_flags(job, unit, dependencies)) + list(own) + list(search_flags(unit, dependencies))

def as_argument(source):
    return ('./' if source[0] in '-@' else '') + source

def wrapper(unit):
    return '#include "{}"\n{}'.format(unit['source'], unit['instances'])

def host_flags(settings):
    level = {'none': '-O0', 'size': '-Os', 'speed': '-O2'}[settings['optimization']]
    flags = ['-fPIC', '-g', '-gno-record-gcc-switches', level, '-no-canonical-prefixes']
    return flags + (['-Werror'] if settings['warnings_as_errors'] else [])
