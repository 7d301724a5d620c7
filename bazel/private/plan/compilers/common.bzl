"""Written by build-support/starlark.py from plan/compilers/common.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Artifact', 'Job', 'Step', 'Unit', 'arch_title', 'step')
load(':plan/names.bzl', 'mounts', 'tree_of', 'unique')
load(':plan/settings.bzl', 'Settings', 'not_replaced')
load(':plan/variants.bzl', 'INSTANCE', 'instances_of')
HOST = 'the host'

def dependencies_of(job, unit):
    named = [each['name'] for each in job['dependencies']]
    every = job['dependencies'] + [d for d in unit['dependencies'] if d['name'] not in named]
    return sorted(every, key=lambda each: bool(each['includes']))

def trees_in(dependencies):
    return mounts([tree for each in dependencies for tree in each['trees']])

def unit_step(job, unit, arch, stage, commands, outputs, tools, *, reads=False, inputs=None, files=None, env=None, line_table='', prints_data=False, light=False):
    first = arch.split(',')[0].replace(':', '_').replace(' ', '-')
    heavy = job['settings']['heavy'] or any([each['heavy'] for each in dependencies_of(job, unit)])
    return step('{}/{}.{}'.format(unit['id'], first, stage), unit['source'], arch_title(arch, unit['variant']), stage, commands, outputs, tools, reads=unit['reads'] if reads and (not tree_of(unit['source'])) else '', inputs=inputs, files=files, env=env, line_table=line_table, prints_data=prints_data, heavy=heavy and (not light))

def define_flags(job, unit, dependencies):
    theirs = [define for each in dependencies for define in each['defines']]
    given = unit['defines'] + theirs
    if unit['variant']:
        given = not_replaced(given, job['settings']['variants'][unit['variant']])
    defines = job['settings']['defines'] + given
    return ['-D' + define for define in defines] + job['settings']['routed']['macros']

def search_flags(unit, dependencies):
    theirs = unique([directory for each in dependencies for directory in each['include_dirs']])
    flags = [word for directory in unit['include_dirs'] for word in ['-I', directory or '.']]
    return flags + [word for directory in theirs for word in ['-isystem', directory]]

def include_flags(unit, dependencies):
    headers = [header for each in dependencies for header in each['includes']] + unit['includes']
    return [word for header in headers for word in ['-include', header]]

def flags_for(compiler, dependencies):
    return [flag for each in dependencies for flag in each['compile_flags'].get(compiler, [])]

def editor_flags(job, unit, dependencies):
    flags = define_flags(job, unit, dependencies) + search_flags(unit, dependencies)
    return flags + include_flags(unit, dependencies)

def as_argument(source):
    return ('./' if source[0] in '-@' else '') + source

def main_file(job, unit, wrapper):
    if not unit['instances']:
        return (as_argument(unit['source']), {})
    names = instances_of(job['settings']['instantiate']) if unit['variant'] else {}
    own = ['#define {}{} v{}_{}{}\n'.format(INSTANCE, n, unit['path_hash'], INSTANCE, n) for n in names]
    return (wrapper, {wrapper: '#include "{}"\n'.format(unit['source']) + ''.join(own + unit['instances'])})

def given_to_gcc(settings):
    return settings['routed']['host'] + settings['host_flags']

def code_flags(settings):
    level = {'none': '-O0', 'size': '-Os', 'speed': '-O2'}[settings['optimization']]
    is_given = any([word.startswith('-O') for word in given_to_gcc(settings)])
    return ['-fPIC'] + list([] if is_given else [level])

def host_flags(settings):
    has_debug_info = settings['output'] == 'shared' or settings['debug_info'] != 'none'
    flags = code_flags(settings) + (['-g'] if has_debug_info else [])
    flags += ['-gno-record-gcc-switches', '-no-canonical-prefixes']
    return flags + (['-Werror'] if settings['warnings_as_errors'] else [])
_RECORD_LINES = ('-g', '-fsanitize', '--coverage', '-fprofile', '-ftest-coverage')

def renumbers(job):
    settings = job['settings']
    if job['for_host'] and any([word.startswith(_RECORD_LINES) for word in given_to_gcc(settings)]):
        return False
    return settings['debug_info'] == 'none' and (not settings['exact_lines'])
