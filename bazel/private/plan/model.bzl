"""Written by build-support/starlark.py from plan/model.py. Edit that."""

load(':plan/flags.bzl', 'Option')
load(':plan/names.bzl', 'mount', 'path_hash', 'tree_of', 'unique')
load(':plan/settings.bzl', 'Settings')
LOG = 'log'
Need = dict
Dependency = dict

def dependency(name, *, trees=(), include_dirs=(), defines=(), includes=(), compile_flags=None, link_dirs=(), link_flags=(), needs=(), ships=(), heavy=False):
    for directory in list(include_dirs) + list(link_dirs):
        if not directory.startswith('/') and tree_of(directory) not in trees:
            fail('The dependency {} names {}, outside its trees.'.format(name, directory))
    return {'name': name, 'trees': list(trees), 'include_dirs': list(include_dirs), 'defines': list(defines), 'includes': list(includes), 'compile_flags': dict(compile_flags or {}), 'link_dirs': list(link_dirs), 'link_flags': list(link_flags), 'needs': list(needs), 'ships': list(ships), 'heavy': heavy}
Unit = dict

def unit(id, source, source_bytes, *, variant=0, kind='', defines=(), include_dirs=(), includes=(), shadows=False, mentions=(), instances='', dependencies=()):
    if not id or '/' in id:
        fail('`{}` cannot name the outputs of {}.'.format(id, source))
    return {'id': id, 'source': source, 'path_hash': path_hash(list(source_bytes) + list([variant] if variant else [])), 'variant': variant, 'kind': kind, 'defines': list(defines), 'include_dirs': list(include_dirs), 'includes': list(includes), 'shadows': shadows, 'mentions': list(mentions), 'instances': instances, 'dependencies': list(dependencies)}
Artifact = dict
Step = dict

def step(name, source, arch, stage, commands, outputs, tools, *, reads='', inputs=None, files=None, env=None, line_table='', prints_data=False, heavy=False):
    for command in commands:
        if not command[0].startswith('/') and mount(tree_of(command[0])) not in tools:
            fail('The step {} runs {}, and does not mount its tree.'.format(name, command[0]))
    return {'name': name, 'source': source, 'arch': arch, 'stage': stage, 'commands': list(commands), 'outputs': list(outputs), 'tools': dict(tools), 'reads': reads, 'inputs': dict(inputs or {}), 'files': dict(files or {}), 'env': dict(env or {}), 'line_table': line_table, 'prints_data': prints_data, 'heavy': heavy}

def output(made_by, file):
    if file != LOG and file not in made_by['outputs']:
        fail('The step {} does not make {}.'.format(made_by['name'], file))
    return {'step': made_by['name'], 'unit': '', 'file': file}

def source_of(ready):
    return {'step': '', 'unit': ready['id'], 'file': ready['source']}
Image = dict

def image(source, arch, file, artifact):
    return {'source': source, 'arch': arch, 'file': file, 'artifact': artifact}
Evidence = dict

def evidence(source, arch, reader, files, mentions=()):
    return {'source': source, 'arch': arch, 'reader': reader, 'files': dict(files), 'mentions': list(mentions)}
Object = dict
Work = dict

def work(steps=(), *, images=(), evidence=(), extras=None, relocatable=(), objects=()):
    return {'steps': list(steps), 'images': list(images), 'evidence': list(evidence), 'extras': dict(extras or {}), 'relocatable': list(relocatable), 'objects': list(objects)}

def merged(works):
    return work([each for part in works for each in part['steps']], images=[each for part in works for each in part['images']], evidence=[each for part in works for each in part['evidence']], extras={name: each for part in works for name, each in part['extras'].items()}, relocatable=[each for part in works for each in part['relocatable']], objects=[each for part in works for each in part['objects']])
Arch = dict
Toolkit = dict
Job = dict
Compiler = dict

def compiler(name, suffixes, compile, *, takes, marker='', options=(), editor=None):
    if not suffixes or not all([suffix.startswith('.') for suffix in suffixes]):
        fail('The compiler {} needs suffixes, each with its dot.'.format(name))
    return {'name': name, 'suffixes': list(suffixes), 'marker': marker, 'options': list(options), 'takes': list(takes), 'compile': compile, 'editor': editor}
Tool = dict

def tool(command):
    tree = tree_of(command[0])
    return {'command': list(command), 'tools': {mount(tree): tree}}
_Host = dict
Host = dict
Plan = dict

def ordered_steps(steps):
    found = {}
    for each in steps:
        for artifact in each['inputs'].values():
            if artifact['step'] and artifact['step'] not in found:
                fail('The step {} comes before {}.'.format(each['name'], artifact['step']))
        if found.setdefault(each['name'], each) != each:
            fail('Two different steps are named {}.'.format(each['name']))
    return found

def trees_of(plan):
    return unique([tree for each in plan['steps'].values() for tree in each['tools'].values()])
