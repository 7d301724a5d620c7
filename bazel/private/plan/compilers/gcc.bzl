"""Written by build-support/starlark.py from plan/compilers/gcc.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/common.bzl', 'HOST', 'as_argument', 'define_flags', 'dependencies_of', 'editor_flags', 'flags_for', 'given_to_gcc', 'host_flags', 'include_flags', 'renumbers', 'search_flags', 'trees_in', 'unit_step')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Job', 'Unit', 'Work', 'compiler', 'host_object', 'output', 'work')
load(':plan/names.bzl', 'mount', 'mounts')

def _dependencies(job, unit):
    return [job['toolkit']['components']['host']] + list(dependencies_of(job, unit))

def _is_c(job, unit):
    given = job['settings']['routed']['language']
    return given[-1] == 'c' if given else unit['source'].endswith('.c')

def _standard(job, unit):
    return [] if _is_c(job, unit) else ['-std=' + job['settings']['std']]

def _reads_macros_and_comments(job):
    words, others = (given_to_gcc(job['settings']), ('-Wno-', '-Wa,', '-Wl,', '-Wp,'))
    return any([word.startswith('-W') and (not word.startswith(others)) for word in words])

def _compile(job, unit):
    if not job['for_host']:
        return work()
    settings, dependencies = (job['settings'], _dependencies(job, unit))
    home, is_c = (job['toolkit']['host_tree'], _is_c(job, unit))
    command = ['{}/bin/{}'.format(mount(home), 'gcc' if is_c else 'g++')] + list(settings['routed']['host'])
    command += host_flags(settings) + settings['host_flags']
    command += _standard(job, unit)
    command += ['-fno-canonical-system-headers', '-frandom-seed=' + unit['path_hash']]
    command += flags_for('gcc', dependencies)
    source = define_flags(job, unit, dependencies)
    source += search_flags(unit, dependencies) + include_flags(unit, [])
    source += ['-x' + language for language in settings['routed']['language'][-1:]]
    source.append(as_argument(unit['source']))
    tools = trees_in(dependencies)
    if not renumbers(job) or _reads_macros_and_comments(job):
        whole = [list(command) + list(source) + ['-c', '-o', 'unit.o']]
        made = unit_step(job, unit, HOST, 'object', whole, ['unit.o'], tools, reads=True)
        return work([made], objects=[host_object(unit['source'], output(made, 'unit.o'))])
    commands = [list(command) + list(source) + ['-E', '-fno-working-directory', '-o', 'exact.cup'], [mount(home) + '/bin/awk', PROGRAMS['renumber.awk'], 'exact.cup']]
    outputs = ['unit.cup', 'lines.txt']
    text = unit_step(job, unit, HOST, 'preprocess', commands, outputs, tools, reads=True, light=True)
    language = '-xcpp-output' if is_c else '-xc++-cpp-output'
    made = unit_step(job, unit, HOST, 'object', [list(command) + [language, 'unit.cup', '-c', '-o', 'unit.o']], ['unit.o'], mounts([home]), inputs={'unit.cup': output(text, 'unit.cup')}, line_table=text['name'])
    return work([text, made], objects=[host_object(unit['source'], output(made, 'unit.o'))])

def _editor(job, unit):
    dependencies = _dependencies(job, unit)
    language = '-xc' if _is_c(job, unit) else '-xc++'
    return ([language] + list(_standard(job, unit)) + list(editor_flags(job, unit, dependencies)), dependencies)
GCC = compiler('gcc', ['.c', '.cc', '.cpp'], _compile, takes=['defines', 'optimization', 'std'], is_c_family=True, editor=_editor)
