"""Written by build-support/starlark.py from plan/extension.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency', 'dependency')
load(':plan/imports.bzl', 'Used', 'import_of', 'link_dependency', 'used_libraries')
load(':plan/model.bzl', 'Artifact', 'Plan', 'Step', 'Unit', 'unit')
load(':plan/names.bzl', 'mount', 'unique')
load(':plan/packages/cpython.bzl', 'PYTHON_HEADERS', 'python_headers')
load(':plan/packages/model.bzl', 'period_of')
load(':plan/platforms/model.bzl', 'Extension', 'Library', 'Request')
load(':plan/settings.bzl', 'DEFAULTS', 'PYTHONS', 'Settings', 'macro_value')
_FEW = 3
_LIMITED = 'Py_LIMITED_API'
Python = dict

def _extension(request):
    if not request['extension']:
        fail('{} is an extension, which only Pants builds.'.format(request['label']))
    return request['extension']

def _reaches_python(each):
    return any([name in each['outside'] for name in PYTHON_HEADERS])

def _as_hex(version):
    digits, minor = ('0123456789abcdef', int(version.split('.')[1]))
    return '0x03{}{}0000'.format(digits[minor // 16], digits[minor % 16])

def _limited(request, used):
    label, settings = (request['label'], request['libraries'][0]['settings'])
    for each in used:
        if not each['known']['oldest_abi3']:
            fail('{} is built for `abi3`, which {} cannot keep to.\nName versions in `python_versions`, such as "3.12".'.format(label, each['known']['title']))
    oldest = max([PYTHONS[0]] + list([each['known']['oldest_abi3'] for each in used]))
    given = macro_value(settings, _LIMITED) or _as_hex(oldest)
    padded = '0x' + ('00000000' + given.lower().removeprefix('0x'))[-8:]
    fits = [v for v in PYTHONS if _as_hex(v) <= padded]
    if padded[:6] > _as_hex(PYTHONS[-1])[:6]:
        fail('{} has {}={}, and the newest Python here is {}.\nWrite it in hexadecimal, as up to {}.'.format(label, _LIMITED, given, PYTHONS[-1], _as_hex(PYTHONS[-1])))
    return {'name': 'abi3', 'version': ([PYTHONS[0]] + list(fits))[-1], 'defines': ['{}={}'.format(_LIMITED, given)]}

def _pythons(request, used):
    label, extension = (request['label'], _extension(request))
    if not any([_reaches_python(u) for each in request['libraries'] for u in each['units']]):
        return [{'name': 'any', 'version': '', 'defines': []}]
    versions = request['libraries'][0]['settings']['python_versions']
    if versions == ['abi3']:
        return [_limited(request, used)]
    allowed = extension['allowed_pythons']
    if not versions and (not (allowed and len(allowed) <= _FEW and all([v in PYTHONS for v in allowed]))):
        fail('{} is compiled for each Python, and `[python].interpreter_constraints` ({}) does not name up to {} of {}.\nSet its `python_versions`, such as to ["3.12"] or ["abi3"].'.format(label, extension['constraints'] or 'not set', _FEW, ', '.join(PYTHONS)))
    return [{'name': v, 'version': v, 'defines': []} for v in sorted(unique(versions or allowed))]

def _whole_module(settings, used):
    release = ['NDEBUG'] if settings['debug_info'] != 'full' else []
    return [dependency('extension', defines_for={'gcc': release})] + [dependency(each['known']['name'] + '-flags', defines_for=each['known']['defines_for'], compile_flags=each['known']['compile_flags']) for each in used]

def _as_own(request, each, used):
    settings, defines = (request['libraries'][0]['settings'], list(each['defines']))
    spelled = ' '.join(list(each['mentions']) + list(defines) + list(settings['defines']) + list(settings['routed']['macros']))
    included = [one for one in used if one['dependency'] in each['dependencies']]
    for known in [one['known'] for one in used]:
        macro = known['name_macro']
        if macro and macro in spelled and (not macro_value(settings, macro)):
            defines.append('{}={}'.format(macro, _extension(request)['module']))
    defines += [define for one in included for define in one['known']['module_defines']]
    others = _whole_module(settings, [one for one in used if one not in included])
    return dict(each) | {'defines': defines, 'dependencies': each['dependencies'] + others}

def _sources_of(used, settings):
    units = [unit('{}~{}'.format(each['known']['name'], path.split('/')[-1]), '{}/{}'.format(mount(each['dependency']['trees'][0]), path), [], outside=PYTHON_HEADERS, dependencies=[each['dependency']]) for each in used for path in each['known']['sources']]
    own = dict(DEFAULTS) | {'output': 'static', 'host_flags': ['-fno-strict-aliasing']}
    own['defines'] = ['NDEBUG'] if settings['debug_info'] != 'full' else []
    return {'settings': own, 'units': units, 'archs': []}

def _for_its_releases(library, used):
    settings, units = (library['settings'], list(library['units']))
    for each in used:
        period = period_of(each['known'], each['release']['version'])
        users = [n for n, its in enumerate(units) if each['dependency'] in its['dependencies']]
        if period and users:
            for number in users:
                defines = units[number]['defines'] + period['defines']
                units[number] = dict(units[number]) | {'defines': defines}
            if not settings['has_std']:
                settings = dict(settings) | {'std': max(settings['std'], period['std'])}
    return dict(library) | {'settings': settings, 'units': units}

def _request_for(request, python, used):
    extension, own = (_extension(request), request['libraries'][0])
    headers = [python_headers(python['version'], python['defines'])] if python['version'] else []
    libraries = [dict(own) | {'units': [_as_own(request, u, used) for u in own['units']]}]
    libraries = [_for_its_releases(each, used) for each in libraries + request['libraries'][1:]]
    libraries.append(_sources_of(used, own['settings']))

    def with_headers(each):
        more = headers if _reaches_python(each) else []
        return dict(each) | {'dependencies': each['dependencies'] + more}
    is_versioned = python['name'] in PYTHONS
    abi = '.cpython-3{}-{}-linux-gnu'.format(python['name'][2:], extension['machine'])
    return dict(request) | {'name': extension['module'] + (abi if is_versioned else '.abi3' if headers else ''), 'libraries': [dict(e) | {'units': [with_headers(u) for u in e['units']]} for e in libraries], 'linked': [link_dependency(request, each, is_versioned) for each in used]}

def for_each_python(request):
    used = used_libraries(request)
    return [(each, _request_for(request, each, used)) for each in _pythons(request, used)]

def _renamed(artifact, names):
    return dict(artifact) | {'step': names.get(artifact['step'], artifact['step'])}

def _add_steps(steps, plan, python):
    names = {}
    for name, each in plan['steps'].items():
        inputs = {path: _renamed(artifact, names) for path, artifact in each['inputs'].items()}
        table = names.get(each['line_table'], each['line_table'])
        moved = dict(each) | {'inputs': inputs, 'line_table': table}
        if steps.setdefault(name, moved) != moved:
            names[name] = '{}@{}'.format(name, python['name'])
            steps[names[name]] = dict(moved) | {'name': names[name]}
    return names

def side_by_side(request, plans):
    python, first = plans[0]
    if not first['host']:
        fail('{} has nothing to compile.\nName its code in `sources`.'.format(request['label']))
    joined = dict(first) | {'steps': {}, 'images': [], 'evidence': []}
    for its, plan in plans:
        names = _add_steps(joined['steps'], plan, its)
        for image in plan['images']:
            joined['images'].append(dict(image) | {'artifact': _renamed(image['artifact'], names)})
        for part in plan['evidence']:
            files = {role: _renamed(file, names) for role, file in part['files'].items()}
            joined['evidence'].append(dict(part) | {'files': files})
    imports = [import_of(request, each) for each in used_libraries(request) if each['known']['runtime']]
    joined['host'] = dict(first['host']) | {'extension': {'module': _extension(request)['module'], 'files': {its['name']: plan['images'][0]['file'] for its, plan in plans}, 'oldest_python': python['version'], 'imports': imports}}
    if python['name'] == 'any' and request['libraries'][0]['settings']['python_versions']:
        joined['warnings'] = list(first['warnings']) + ['`python_versions` has no effect: no source reaches Python.h, so one file serves all.']
    return joined
