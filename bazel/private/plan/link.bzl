"""Written by build-support/starlark.py from plan/link.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/calling.bzl', 'guard_step')
load(':plan/compilers/common.bzl', 'HOST', 'trees_in')
load(':plan/dependencies.bzl', 'Dependency', 'SharedLibrary')
load(':plan/device_link.bzl', 'archive_inputs')
load(':plan/export.bzl', 'STUBS', 'package_files')
load(':plan/link_flags.bzl', 'UserLink')
load(':plan/model.bzl', 'Artifact', 'Export', 'Host', 'Job', 'Step', 'Unit', 'Work', 'evidence', 'image', 'merged', 'no_export', 'output', 'step', 'work')
load(':plan/names.bzl', 'mount', 'mounts', 'tree_of', 'unique')
Link = dict
Linked = dict

def _tool(link, name):
    return '{}/bin/{}'.format(mount(link['job']['toolkit']['host_tree']), name)

def _home(link):
    return mounts([link['job']['toolkit']['host_tree']])

def _inputs(link):
    objects = {'{}.o'.format(index): each for index, each in enumerate(link['objects'])}
    on_demand = {'k{}.o'.format(index): each for index, each in enumerate(link['on_demand'])}
    return dict(objects) | dict(on_demand) | dict(archive_inputs(link['archives']))

def _shared(dependencies):
    return {library['soname']: library for each in dependencies[::-1] for library in each['shared']}

def _link_flags(dependencies):

    def of(as_needed):
        flags = [f for d in dependencies if d['as_needed'] == as_needed for f in d['link_flags']]
        return unique(flags[::-1])[::-1]
    if not of(True):
        return of(False)
    start = '-Wl,--push-state,--as-needed,--copy-dt-needed-entries,--start-group'
    return [start] + list(of(True)) + ['-Wl,--end-group,--pop-state'] + list(of(False))

def _named(dependencies):
    flags = _link_flags(dependencies)
    return [each for name, each in sorted(_shared(dependencies).items()) if '-l:' + name in flags]

def _stub_steps(link, dependencies):
    inputs, steps = (_inputs(link), {})
    nm = 'nm={} --undefined-only {}'.format(_tool(link, 'nm'), ' '.join(inputs))
    for each in [each for each in _named(dependencies) if each['symbols']]:
        soname = each['soname']
        commands = [[_tool(link, 'awk'), '-v', nm, '-v', 'wanted=' + each['symbols'], PROGRAMS['stub.awk']], [_tool(link, 'g++'), '-shared', '-nostdlib', '-Wl,-soname=' + soname, 'unit.s', '-o', 'unit.so']]
        steps[soname] = step(soname + '.stub', soname, HOST, 'stub', commands, ['unit.so'], _home(link), inputs=inputs)
    return steps

def _newer_cxx(link):
    if 'cxx' not in link['job']['toolkit']['components']:
        return []
    tools = mount(link['job']['toolkit']['host_tree']) + '/bin'
    commands = [['/bin/sh', '-c', PROGRAMS['newer_cxx.sh'], tools]]
    return [step('cxx.copy', 'the C++ runtime', HOST, 'copy', commands, ['unit.a'], _home(link))]

def _copy(link, library, shipped_by):
    file = 'lib{}.a'.format(library)
    gather = [_tool(link, 'g++'), '-no-canonical-prefixes', '-r', '-nostdlib']
    gather += ['-o', library + '.o', '-Wl,--whole-archive', '-l' + library]
    gather += ['-L' + directory for directory in _link_dirs(link, [shipped_by])]
    commands = [gather, [_tool(link, 'ar'), 'rcsD', 'unit.a', library + '.o']]
    tools = dict(_home(link)) | dict(trees_in([shipped_by]))
    made = step(library + '.copy', file, HOST, 'copy', commands, ['unit.a'], tools)
    return work([made], extras={file: output(made, 'unit.a')})

def _link_dirs(link, dependencies):
    searched = [link['job']['toolkit']['components']['host']] + list(dependencies)
    return unique([directory for each in searched for directory in each['link_dirs']])

def _export(link, file, dependencies, flags):
    named = _named(dependencies)
    copies = {'{}/{}'.format(STUBS, e['soname']): [e['stub']] for e in named if e['stub'] and (not e['bundled'])}
    headers = list(dependencies) + [link['job']['toolkit']['components']['host']]
    defines = link['public_defines'] + [define for each in dependencies for define in each['defines']]
    return {'texts': package_files(link['name'], file, link['include_dirs'], unique(defines), flags), 'copies': copies, 'sonames': [], 'include_dirs': [d for each in headers for d in each['include_dirs'] if tree_of(d)]}

def _stub_files(stubs):
    files = {'{}/{}'.format(STUBS, soname): output(made, 'unit.so') for soname, made in stubs.items()}
    return work(list(stubs.values()), extras=files)

def _archive(link):
    inputs, dependencies, file = (_inputs(link), link['dependencies'], 'lib{}.a'.format(link['name']))
    members = [('addlib ' if path.endswith('.a') else 'addmod ') + path for path in inputs]
    files = {'unit.mri': '\n'.join(['create unit.a'] + list(members) + ['save', 'end', ''])}
    commands = [['/bin/sh', '-c', _tool(link, 'ar') + ' -D -M < unit.mri']]
    objects = [path for path in inputs if path.endswith('.o')]
    if len(objects) > 1:
        commands.append([_tool(link, 'g++'), '-r', '-nostdlib', '-o', 'all.o'] + list(objects))
    made = step('link', '', HOST, 'archive', commands, ['unit.a'], _home(link), inputs=inputs, files=files)
    ships = {library: each for each in dependencies for library in each['ships']}
    works = [work([made], images=[image('', 'host', file, output(made, 'unit.a'))])]
    works += [_copy(link, library, each) for library, each in ships.items()]
    works.append(_stub_files(_stub_steps(link, dependencies)))
    flags = link['user']['words'] + (['-lgomp'] if link['user']['openmp'] else [])
    flags += list(_link_flags(dependencies)) + ['-lstdc++']
    for newer in _newer_cxx(link):
        works.append(work([newer], extras={'libnewer_cxx.a': output(newer, 'unit.a')}))
        flags += ['-lnewer_cxx', '-lstdc++']
    flags.append('-lm')
    export = _export(link, file, dependencies, flags)
    for path in [path for each in dependencies for path in each['archives']]:
        export['copies'].setdefault(path.split('/')[-1], []).append(path)
    export['sonames'] = [each['soname'] for each in _named(dependencies)]
    host = {'link_flags': ['-l' + link['name']] + list(flags), 'file': file, 'output': 'static'}
    host['link_dirs'] = ['.', STUBS]
    if link['include_dirs']:
        host['include_dirs'] = link['include_dirs']
    return {'work': merged(works), 'host': host, 'shared': _shared(dependencies), 'export': export}

def _cxx_runtime(link):
    shares = link['user']['shares_cxx'] or link['job']['settings']['output'] == 'extension'
    if not (shares or any([each['shares_cxx'] for each in link['dependencies']])):
        return ([], [], ['-static-libstdc++', '-static-libgcc'])
    steps = _newer_cxx(link)
    if not steps:
        return ([], [], [])
    oldest = link['job']['toolkit']['components']['cxx']
    flags = list(oldest['link_flags']) + ['cxx.a'] + list(oldest['link_flags'])
    return (steps, [oldest], list(flags) + ['-lgcc', '-static-libstdc++', '-shared-libgcc'])

def _left_to_the_process(link):
    patterns = [pattern for each in link['dependencies'] for pattern in each['undefined']]
    if not patterns:
        return ([], [])
    nm = 'nm={} --undefined-only --quiet {}'.format(_tool(link, 'nm'), ' '.join(_inputs(link)))
    wanted = 'wanted=' + '|'.join(unique(patterns))
    commands = [[_tool(link, 'awk'), '-v', nm, '-v', wanted, PROGRAMS['undefined.awk']]]
    sonames = [soname for each in link['dependencies'] for soname in each['loaded']]
    empty = [_tool(link, 'g++'), '-shared', '-nostdlib', '-xassembler', '/dev/null']
    commands += [list(empty) + ['-Wl,-z,noexecstack,-soname=' + each, '-o', each] for each in sonames]
    return (commands, ['-Wl,@undefined.rsp,--push-state,--no-as-needed'] + list(sonames) + ['-Wl,--pop-state'])

def _loadable(link):
    settings, dependencies = (link['job']['settings'], link['dependencies'])
    is_program, openmp = (settings['output'] == 'program', link['job']['toolkit']['components'].get('openmp'))
    if openmp and link['user']['openmp'] and (not is_program):
        dependencies = list(dependencies) + [openmp]
    inputs, stubs, named = (_inputs(link), _stub_steps(link, dependencies), _named(dependencies))
    is_linkable = settings['output'] == 'shared'
    guards = [guard_step(link['job']['toolkit'])] if is_linkable else []
    inputs.update({'guard.o': output(guards[0], 'unit.o')} if guards else {})
    kernels = [path for path in inputs if path.startswith('k')]
    commands = [[_tool(link, 'ar'), 'rcsD', 'kernels.a'] + list(kernels)] if kernels else []
    made_file = 'unit' if is_program else 'unit.so'
    command = [_tool(link, 'g++'), '-no-canonical-prefixes'] + list([] if is_program else ['-shared'])
    command += ['-o', made_file] + list([path for path in inputs if path not in kernels])
    command += ['kernels.a'] if kernels else []
    directories = _link_dirs(link, dependencies)
    for directory in directories:
        command += ['-L' + directory, '-Wl,-rpath-link=' + directory]
    in_place = {'-l:' + each['soname']: each['stub'] for each in named if each['stub']}
    in_place.update({'-l:' + soname: soname for soname in stubs})
    command += [in_place.get(flag, flag) for flag in _link_flags(dependencies)]
    first, words = _left_to_the_process(link)
    commands += first
    command += words
    cxx_steps, cxx, cxx_flags = _cxx_runtime(link)
    command += cxx_flags + ([] if is_program else ['-Wl,--exclude-libs=ALL', '-Wl,-z,defs'])
    command.append('-Wl,--allow-shlib-undefined')
    if settings['debug_info'] == 'none':
        command.append('-Wl,--strip-debug' if is_program else '-Wl,--strip-all')
    if is_program or any([each['bundled'] for each in named]):
        installed = [d for d in directories if d.startswith('/') and is_program]
        command += ['-Wl,--disable-new-dtags'] + list(['-Wl,-rpath=' + d for d in ['$ORIGIN'] + list(installed)])
    commands.append(command + link['user']['words'])
    inputs.update({soname: output(each, 'unit.so') for soname, each in stubs.items()})
    inputs.update({'cxx.a': output(cxx_steps[0], 'unit.a')} if cxx_steps else {})
    tools = dict(_home(link)) | dict(trees_in(list(cxx) + list([each for each in dependencies if each['link_dirs']])))
    tools.update(mounts([tree_of(each['stub']) for each in named if each['stub']]))
    made = step('link', '', HOST, 'link', commands, [made_file], tools, inputs=inputs)
    pattern = {'program': '{}', 'extension': '{}.so', 'shared': 'lib{}.so'}[settings['output']]
    file, result = (pattern.format(link['name']), output(made, made_file))
    built = work(list(stubs.values()) + list(cxx_steps) + list(guards) + [made], images=[image('', 'host', file, result)], evidence=[evidence('', 'host', 'linked', {'file': result})])
    return {'work': merged([built, _stub_files(stubs)]) if is_linkable else built, 'host': {'file': file, 'output': settings['output']}, 'shared': _shared(dependencies), 'export': _export(link, file, dependencies, []) if is_linkable else no_export()}

def link_host(link):
    return _archive(link) if link['job']['settings']['output'] == 'static' else _loadable(link)
