"""Written by build-support/starlark.py from plan/names.py. Edit that."""

_LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_'
_DIGITS = '0123456789'

def is_identifier(text):
    return text != '' and text[0] in _LETTERS and (text.strip(_LETTERS + _DIGITS) == '')

def plain(text, also):
    safe = _LETTERS + _DIGITS + also
    kept = ''.join([text[i] if text[i] in safe else ' ' for i in range(len(text))])
    return '_'.join([part for part in kept.split(' ') if part])

def c_name(text):
    name = plain(text, '')
    return name if is_identifier(name) else '_' + name

def unique(words):
    return list({word: True for word in words})

def mount(tree):
    return '.gpu/' + tree

def mounts(trees):
    return {mount(tree): tree for tree in trees}

def tree_of(path):
    return path.split('/')[1] if path.startswith('.gpu/') else ''

def path_hash(path_bytes):
    value = 14695981039346656037
    for byte in path_bytes:
        value = (value ^ byte) * 1099511628211 % (1 << 64)
    return str(value)

def output_names(sources, keep_suffix=False):
    names = {}
    pending = list(sources)
    for depth in range(1, max([1] + list([source.count('/') + 3 for source in sources]))):
        groups = {}
        for source in pending:
            parts = source.split('/')
            stem = parts[-1].split('.')[0] or parts[-1]
            last = parts[-1] if keep_suffix or depth > len(parts) else stem
            name = '-'.join(list(parts[:-1][max(len(parts) - depth, 0):]) + [last])
            groups.setdefault(name, []).append(source)
        taken = {name: True for name in names.values()}
        pending = []
        for name, group in groups.items():
            if len(group) == 1 and name not in taken:
                names[group[0]] = name
            else:
                pending += group
    for index, source in enumerate(sorted(pending)):
        names[source] = '{}-{}'.format(source.replace('/', '-'), index)
    return names
