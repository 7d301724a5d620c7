"""Written by build-support/starlark.py from plan/compilers/gcc.py. Edit that."""

load(':plan/compilers/common.bzl', 'HOST', 'as_argument', 'define_flags', 'dependencies_of', 'editor_flags', 'flags_for', 'host_flags', 'macros_among', 'search_flags', 'trees_in', 'unit_step')
load(':plan/model.bzl', 'Dependency', 'Job', 'Unit', 'Work', 'compiler', 'output', 'work')
load(':plan/names.bzl', 'mount')

def _dependencies(job, unit):
    return [job['toolkit']['components']['host']] + list(dependencies_of(job, unit))

def _standard(job, unit):
    return [] if unit['source'].endswith('.c') else ['-std=' + job['settings']['std']]

def _compile(job, unit):
    if not job['for_host']:
        return work()
    settings, dependencies = (job['settings'], _dependencies(job, unit))
    driver = 'gcc' if unit['source'].endswith('.c') else 'g++'
    command = ['{}/bin/{}'.format(mount(job['toolkit']['host_tree']), driver)] + list(host_flags(settings))
    command += _standard(job, unit)
    command += ['-fno-canonical-system-headers', '-frandom-seed=' + unit['path_hash']]
    command += flags_for('gcc', dependencies) + define_flags(job, unit, dependencies)
    command += macros_among(settings['flags']) + search_flags(unit, dependencies)
    command += ['-c', as_argument(unit['source']), '-o', 'unit.o']
    tools = trees_in(dependencies)
    made = unit_step(job, unit, HOST, 'object', [command], ['unit.o'], tools, reads=True)
    artifact = output(made, 'unit.o')
    return work([made], objects=[{'source': unit['source'], 'artifact': artifact, 'relocatable': False}])

def _editor(job, unit):
    dependencies = _dependencies(job, unit)
    language = '-xc' if unit['source'].endswith('.c') else '-xc++'
    return ([language] + list(_standard(job, unit)) + list(editor_flags(job, unit, dependencies)), dependencies)
GCC = compiler('gcc', ['.c', '.cc', '.cpp'], _compile, editor=_editor)
