"""Written by build-support/starlark.py from plan/pins.py. Edit that."""

load(':plan/packages/model.bzl', 'HeaderLibrary')
Pin = dict

def _is_hash(text, length):
    return len(text) == length and text.strip('0123456789abcdef') == ''

def _hash_problem(pin):
    if pin['commit'] and (not _is_hash(pin['commit'], 40)):
        return "has `commit` set to `{}`. Branches, tags and short hashes can move, so they are not reproducible. Use the commit's 40-digit hash.".format(pin['commit'])
    if pin['url'] and (not _is_hash(pin['sha256'].lower(), 64)):
        return 'sets `url`, so it needs `sha256`: the 64 digits that `sha256sum` prints.'
    if pin['sha256'] and (not pin['url']):
        return 'sets `sha256` without `url`. Remove it.'
    return ''

def _problem(library, pin):
    if len([each for each in [pin['version'], pin['commit'], pin['url']] if each]) != 1:
        return 'must set exactly one of `version`, `commit` and `url`.'
    if not pin['commit'] and pin['repository'] != library['repository']:
        return 'sets `repository` without `commit`. Remove it.'
    return _hash_problem(dict(pin))

def _requirement_problem(pin, include_dirs, headers):
    if len([kind for kind in ['conda', 'wheel', 'repository', 'url'] if pin[kind]]) != 1:
        return 'must set exactly one of `conda`, `wheel`, `repository` and `url`.'
    if bool(pin['repository']) != bool(pin['commit']):
        return 'must set `repository` and `commit` together.'
    if '::' in pin['conda'] or '/' in pin['conda']:
        return 'names a channel in `conda`. Name only a package of conda-forge.'
    for directory in include_dirs:
        if directory.startswith('/') or directory.split('/')[0] == '..':
            return 'has `{}` in `include_dirs`, which is outside it.'.format(directory)
    return 'has an empty string in `headers`.' if '' in headers else _hash_problem(pin)

def check_requirement(label, pin, include_dirs, headers):
    problem = _requirement_problem(pin, include_dirs, headers)
    if problem:
        fail('{} {}'.format(label, problem))

def check_pin(label, library, pin):
    problem = _problem(library, pin)
    if problem:
        fail('{} {}'.format(label, problem))

def check_release(label, library, version):
    if version not in library['releases']:
        fail('{} asks for {} {}, and the plugin has locks only for {}.\nFor another release, set `commit` to its hash, or `url` and `sha256` to its archive.'.format(label, library['title'], version, ', '.join(library['releases'])))
