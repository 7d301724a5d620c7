"""Written by build-support/starlark.py from plan/link.py. Edit that."""

load(':plan/compilers/common.bzl', 'HOST', 'trees_in')
load(':plan/flags.bzl', 'Flags')
load(':plan/model.bzl', 'Artifact', 'Dependency', 'Host', 'Image', 'Job', 'Need', 'Object', 'Step', 'Unit', 'Work', 'evidence', 'image', 'merged', 'output', 'source_of', 'step', 'work')
load(':plan/names.bzl', 'mount', 'mounts', 'unique')
load(':plan/packages/gcc.bzl', 'SYSTEM_LIBRARIES')
load(':plan/packages/nvidia.bzl', 'named_by_flags')

def archive_inputs(archives):
    return {'{}.a'.format(index): source_of(each) for index, each in enumerate(archives)}

def linked_images(name, compiled, link):
    works = [work(compiled['steps'], objects=compiled['objects'])]
    for arch in unique([each['arch'] for each in compiled['relocatable']]):
        steps, code, usage = link(arch, [i for i in compiled['relocatable'] if i['arch'] == arch])
        file = '{}.{}.{}'.format(name, arch.replace(':', '_'), code['file'].split('.')[-1])
        checked = {'cubin': code} if file.endswith('.cubin') else {}
        found = [evidence(each['source'], arch, each['reader'], dict(each['files']) | {'usage': usage} | dict(checked), each['mentions']) for each in compiled['evidence'] if each['arch'] == arch]
        works.append(work(steps, images=[image('', arch, file, code)], evidence=found))
    return merged(works)

def with_object(compiled, made):
    added = {'source': '', 'artifact': output(made, 'unit.o'), 'relocatable': False}
    return merged([compiled, work([made], objects=[added])])

def _link_flags(dependencies):
    return unique([flag for each in dependencies for flag in each['link_flags']][::-1])[::-1]

def _needs(dependencies):
    needs = {need['soname']: need for each in dependencies for need in each['needs']}
    first = [need['soname'] for each in dependencies for need in each['needs'][1:]]
    return [needs[soname] for soname in sorted(needs, key=lambda name: (name not in first, name))]
UserLink = dict
_ALWAYS_LINKED = ['amdhip64', 'cudadevrt', 'cudart_static', 'culibos', 'stdc++fs']

def user_link(job, linked, archives):
    own, is_shared = (job['settings']['routed']['link'], job['settings']['output'] == 'shared')
    words = [word for index, word in enumerate(own) if not word.startswith('-L') and (is_shared or '-Xlinker' in own[max(index - 1, 0):index + 1])]
    every = [word for flags in linked for word in flags['link']]
    words += unique([word for word in every if word in ['-fopenmp', '-pg', '-pthread']])
    directories = unique([word for word in every if word.startswith('-L')])
    warnings = ['`{}` in `flags` has no effect: put the archive itself in `sources`.'.format(word) for word in directories if not word.startswith('-L/')]
    words += [word for word in directories if word.startswith('-L/')]
    searched = list(words) + list(['-L' + d for d in job['toolkit']['components']['host']['link_dirs']])
    may_be_anywhere = not is_shared or any([word.startswith('-L/') for word in searched])
    had = _ALWAYS_LINKED + [each['source'].split('/')[-1][3:-2] for each in archives]
    for name in unique([name for flags in linked for name in flags['libraries']]):
        if name == 'gomp':
            words.append('-fopenmp')
        elif name in had or named_by_flags([name]):
            continue
        elif may_be_anywhere or name in SYSTEM_LIBRARIES:
            words.append('-l' + name)
        else:
            warnings.append('`-l{}` in `flags` has no effect: the toolchain has no such library.'.format(name))
    return {'words': words, 'warnings': warnings}

def _copy(job, library, shipped_by):
    home, file = (job['toolkit']['host_tree'], 'lib{}.a'.format(library))
    gather = [mount(home) + '/bin/g++', '-no-canonical-prefixes', '-r', '-nostdlib']
    gather += ['-o', library + '.o', '-Wl,--whole-archive', '-l' + library]
    gather += ['-L' + directory for directory in shipped_by['link_dirs']]
    commands = [gather, [mount(home) + '/bin/ar', 'rcsD', 'unit.a', library + '.o']]
    tools = mounts([home] + list(shipped_by['trees']))
    made = step(library + '.copy', file, HOST, 'copy', commands, ['unit.a'], tools)
    return work([made], extras={file: output(made, 'unit.a')})

def _archive(name, job, inputs, dependencies, words):
    home, file = (job['toolkit']['host_tree'], 'lib{}.a'.format(name))
    members = [('addlib ' if path.endswith('.a') else 'addmod ') + path for path in inputs]
    files = {'unit.mri': '\n'.join(['create unit.a'] + list(members) + ['save', 'end', ''])}
    commands, tools = ([['/bin/sh', '-c', mount(home) + '/bin/ar -D -M < unit.mri']], mounts([home]))
    objects = [path for path in inputs if path.endswith('.o')]
    if len(objects) > 1:
        commands.append([mount(home) + '/bin/g++', '-r', '-nostdlib', '-o', 'all.o'] + list(objects))
    made = step('link', '', HOST, 'archive', commands, ['unit.a'], tools, inputs=inputs, files=files)
    copies = [_copy(job, library, each) for each in dependencies for library in each['ships']]
    flags = ['-l' + name] + list(words) + list(_link_flags(dependencies)) + ['-lstdc++', '-lm']
    built = work([made], images=[image('', 'host', file, output(made, 'unit.a'))])
    return (merged([built] + list(copies)), {'link_flags': flags, 'file': file, 'output': 'static'})

def _shared_library(name, job, inputs, dependencies, words):
    home, file = (job['toolkit']['host_tree'], 'lib{}.so'.format(name))
    command = [mount(home) + '/bin/g++', '-no-canonical-prefixes', '-shared', '-o', 'unit.so']
    command += list(inputs)
    toolkit = job['toolkit']['components']['host']
    searched = [toolkit] + list(dependencies)
    for directory in unique([directory for each in searched for directory in each['link_dirs']]):
        command += ['-L' + directory, '-Wl,-rpath-link=' + directory]
    command += _link_flags(dependencies)
    command += ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs=ALL']
    command += ['-Wl,-z,defs', '-Wl,--allow-shlib-undefined']
    command += ['-Wl,--strip-all'] if job['settings']['debug_info'] == 'none' else []
    command += words
    tools = dict(mounts([home])) | dict(trees_in([each for each in dependencies if each['link_dirs']]))
    made = step('link', '', HOST, 'link', [command], ['unit.so'], tools, inputs=inputs)
    built = work([made], images=[image('', 'host', file, output(made, 'unit.so'))])
    return (built, {'needs': _needs(dependencies), 'file': file, 'output': 'shared'})

def link_host(name, job, objects, archives, dependencies, words):
    inputs = {'{}.o'.format(index): each['artifact'] for index, each in enumerate(objects)}
    make = _archive if job['settings']['output'] == 'static' else _shared_library
    return make(name, job, dict(inputs) | dict(archive_inputs(archives)), dependencies, words)
