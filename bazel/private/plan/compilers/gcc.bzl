"""Written by build-support/starlark.py from plan/compilers/gcc.py. Edit that."""

load(':plan/compilers/common.bzl', 'HOST', 'as_argument', 'define_flags', 'dependencies_of', 'editor_flags', 'flags_for', 'host_flags', 'include_flags', 'search_flags', 'trees_in', 'unit_step')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Job', 'Unit', 'Work', 'compiler', 'output', 'work')
load(':plan/names.bzl', 'mount')

def _dependencies(job, unit):
    return [job['toolkit']['components']['host']] + list(dependencies_of(job, unit))

def _is_c(job, unit):
    given = job['settings']['routed']['language']
    return given[-1] == 'c' if given else unit['source'].endswith('.c')

def _standard(job, unit):
    return [] if _is_c(job, unit) else ['-std=' + job['settings']['std']]

def _compile(job, unit):
    if not job['for_host']:
        return work()
    settings, dependencies = (job['settings'], _dependencies(job, unit))
    driver = 'gcc' if _is_c(job, unit) else 'g++'
    command = ['{}/bin/{}'.format(mount(job['toolkit']['host_tree']), driver)] + list(settings['routed']['host'])
    command += host_flags(settings) + settings['host_flags']
    command += _standard(job, unit)
    command += ['-fno-canonical-system-headers', '-frandom-seed=' + unit['path_hash']]
    command += flags_for('gcc', dependencies) + define_flags(job, unit, dependencies)
    command += search_flags(unit, dependencies) + include_flags(unit, [])
    command += ['-x' + language for language in settings['routed']['language'][-1:]]
    command += ['-c', as_argument(unit['source']), '-o', 'unit.o']
    tools = trees_in(dependencies)
    made = unit_step(job, unit, HOST, 'object', [command], ['unit.o'], tools, reads=True)
    artifact = output(made, 'unit.o')
    return work([made], objects=[{'source': unit['source'], 'artifact': artifact, 'relocatable': False}])

def _editor(job, unit):
    dependencies = _dependencies(job, unit)
    language = '-xc' if _is_c(job, unit) else '-xc++'
    return ([language] + list(_standard(job, unit)) + list(editor_flags(job, unit, dependencies)), dependencies)
GCC = compiler('gcc', ['.c', '.cc', '.cpp'], _compile, takes=['defines', 'optimization', 'std'], is_c_family=True, editor=_editor)
