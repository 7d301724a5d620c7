"""Written by build-support/starlark.py from plan/link.py. Edit that."""

load(':plan/compilers/common.bzl', 'HOST', 'trees_in')
load(':plan/model.bzl', 'Artifact', 'Dependency', 'Host', 'Image', 'Job', 'Need', 'Object', 'Step', 'Unit', 'Work', 'evidence', 'image', 'merged', 'output', 'source_of', 'step', 'work')
load(':plan/names.bzl', 'mount', 'mounts', 'unique')

def archive_inputs(archives):
    return {'{}.a'.format(index): source_of(each) for index, each in enumerate(archives)}

def linked_images(name, compiled, link):
    works = [work(compiled['steps'], objects=compiled['objects'])]
    for arch in unique([each['arch'] for each in compiled['relocatable']]):
        steps, code, usage = link(arch, [i for i in compiled['relocatable'] if i['arch'] == arch])
        file = '{}.{}.{}'.format(name, arch.replace(':', '_'), code['file'].split('.')[-1])
        found = [evidence(each['source'], arch, each['reader'], dict(each['files']) | {'usage': usage}) for each in compiled['evidence'] if each['arch'] == arch]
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

def _copy(job, library, shipped_by):
    home, file = (job['toolkit']['host_tree'], 'lib{}.a'.format(library))
    gather = [mount(home) + '/bin/g++', '-no-canonical-prefixes', '-r', '-nostdlib']
    gather += ['-o', library + '.o', '-Wl,--whole-archive', '-l' + library]
    gather += ['-L' + directory for directory in shipped_by['link_dirs']]
    commands = [gather, [mount(home) + '/bin/ar', 'rcsD', 'unit.a', library + '.o']]
    tools = mounts([home] + list(shipped_by['trees']))
    made = step(library + '.copy', file, HOST, 'copy', commands, ['unit.a'], tools)
    return work([made], extras={file: output(made, 'unit.a')})

def _archive(name, job, inputs, dependencies):
    home, file = (job['toolkit']['host_tree'], 'lib{}.a'.format(name))
    members = [('addlib ' if path.endswith('.a') else 'addmod ') + path for path in inputs]
    files = {'unit.mri': '\n'.join(['create unit.a'] + list(members) + ['save', 'end', ''])}
    commands, tools = ([['/bin/sh', '-c', mount(home) + '/bin/ar -D -M < unit.mri']], mounts([home]))
    made = step('link', '', HOST, 'archive', commands, ['unit.a'], tools, inputs=inputs, files=files)
    copies = [_copy(job, library, each) for each in dependencies for library in each['ships']]
    flags = ['-l' + name] + list(_link_flags(dependencies)) + ['-lstdc++', '-lm']
    built = work([made], images=[image('', 'host', file, output(made, 'unit.a'))])
    return (merged([built] + list(copies)), {'link_flags': flags, 'file': file, 'output': 'static'})

def _shared_library(name, job, inputs, dependencies):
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
    tools = dict(mounts([home])) | dict(trees_in([each for each in dependencies if each['link_dirs']]))
    made = step('link', '', HOST, 'link', [command], ['unit.so'], tools, inputs=inputs)
    built = work([made], images=[image('', 'host', file, output(made, 'unit.so'))])
    return (built, {'needs': _needs(dependencies), 'file': file, 'output': 'shared'})

def link_host(name, job, objects, archives, dependencies):
    inputs = {'{}.o'.format(index): each['artifact'] for index, each in enumerate(objects)}
    make = _archive if job['settings']['output'] == 'static' else _shared_library
    return make(name, job, dict(inputs) | dict(archive_inputs(archives)), dependencies)
