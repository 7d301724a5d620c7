"""Written by build-support/starlark.py from plan/model.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency', 'SharedLibrary')
load(':plan/flags.bzl', 'Option')
load(':plan/names.bzl', 'mount', 'path_hash', 'tree_of', 'unique')
load(':plan/settings.bzl', 'Settings')
LOG = 'log'
Unit = dict

def hashed_text(source, variant):
    return '{}\n{}'.format(source, variant) if variant else source

def unit(id, source, source_bytes, *, variant='', repeat=0, kind='', defines=(), include_dirs=(), includes=(), shadows=False, mentions=(), outside=(), instances=(), dependencies=()):
    if not id or '/' in id:
        fail('`{}` cannot name the outputs of {}.'.format(id, source))
    return {'id': id, 'reads': id, 'source': source, 'variant': variant, 'path_hash': path_hash(list(source_bytes) + list([repeat] if repeat else [])), 'repeat': repeat, 'kind': kind, 'defines': list(defines), 'include_dirs': list(include_dirs), 'includes': list(includes), 'shadows': shadows, 'mentions': list(mentions), 'outside': list(outside), 'instances': list(instances), 'part': 0, 'dependencies': list(dependencies)}
Artifact = dict
Step = dict

def step(name, source, arch, stage, commands, outputs, tools, *, reads='', inputs=None, files=None, env=None, line_table='', prints_data=False, heavy=False):
    for command in commands:
        if not command[0].startswith('/') and mount(tree_of(command[0])) not in tools:
            fail('The step {} runs {}, and does not mount its tree.'.format(name, command[0]))
    return {'name': name, 'source': source, 'arch': arch, 'stage': stage, 'commands': list(commands), 'outputs': list(outputs), 'tools': dict(tools), 'reads': reads, 'inputs': dict(inputs or {}), 'files': dict(files or {}), 'env': dict(env or {}), 'line_table': line_table, 'prints_data': prints_data, 'heavy': heavy}

def arch_title(arch, variant):
    return '{} as {}'.format(arch, variant) if variant else arch

def output(made_by, file):
    if file != LOG and file not in made_by['outputs']:
        fail('The step {} does not make {}.'.format(made_by['name'], file))
    return {'step': made_by['name'], 'unit': '', 'file': file}

def source_of(ready):
    return {'step': '', 'unit': ready['id'], 'file': ready['source']}
Image = dict

def image(source, arch, file, artifact):
    return {'source': source, 'arch': arch, 'file': file, 'artifact': artifact, 'variant': '', 'part': 0}
Evidence = dict

def evidence(source, arch, reader, files, mentions=()):
    return {'source': source, 'arch': arch, 'reader': reader, 'files': dict(files), 'mentions': list(mentions), 'variant': '', 'part': 0}
Object = dict

def host_object(source, artifact, *, archs=(), relocatable=False, typed=None):
    return {'source': source, 'artifact': artifact, 'archs': list(archs), 'relocatable': relocatable, 'typed': typed or artifact}
Work = dict

def work(steps=(), *, images=(), evidence=(), extras=None, relocatable=(), objects=()):
    return {'steps': list(steps), 'images': list(images), 'evidence': list(evidence), 'extras': dict(extras or {}), 'relocatable': list(relocatable), 'objects': list(objects)}

def merged(works):
    return work([each for part in works for each in part['steps']], images=[each for part in works for each in part['images']], evidence=[each for part in works for each in part['evidence']], extras={name: each for part in works for name, each in part['extras'].items()}, relocatable=[each for part in works for each in part['relocatable']], objects=[each for part in works for each in part['objects']])
Arch = dict
Toolkit = dict
Job = dict
Compiler = dict

def compiler(name, suffixes, compile, *, takes, marker='', options=(), is_c_family=False, editor=None):
    if not suffixes or not all([suffix.startswith('.') for suffix in suffixes]):
        fail('The compiler {} needs suffixes, each with its dot.'.format(name))
    return {'name': name, 'suffixes': list(suffixes), 'marker': marker, 'options': list(options), 'takes': list(takes), 'compile': compile, 'is_c_family': is_c_family, 'editor': editor}
Tool = dict

def tool(command):
    tree = tree_of(command[0])
    return {'command': list(command), 'tools': {mount(tree): tree}}
Import = dict
Importable = dict
_Host = dict
Host = dict
Export = dict

def no_export():
    return {'texts': {}, 'copies': {}, 'sonames': [], 'include_dirs': []}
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

def loaded_files(plan, images):
    files = {each['file']: each['artifact'] for each in images}
    caller = plan['caller']
    return dict(files) | {caller['file']: caller} if caller and images else files
