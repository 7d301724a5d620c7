"""Written by build-support/starlark.py from plan/settings.py. Edit that."""

load(':plan/flags.bzl', 'Flags', 'Option', 'no_flags', 'route_flags')
load(':plan/names.bzl', 'is_identifier')
load(':plan/options/gcc.bzl', 'check_host_flags')
load(':plan/variants.bzl', 'Variant', 'check_instantiate', 'checked_variants')
Settings = dict
DEFAULTS = {'debug_info': 'none', 'defines': [], 'fast_math': False, 'flags': [], 'heavy': False, 'host_flags': [], 'instantiate': {}, 'libraries': [], 'link_flags': [], 'linkage': 'dynamic', 'lto': False, 'macos_version_min': '', 'max_registers': None, 'metal_std': '', 'optimization': 'speed', 'output': 'kernels', 'public_defines': [], 'python_versions': [], 'rdc': False, 'std': 'c++17', 'has_std': False, 'target_env': 'vulkan1.0', 'variants': {}, 'warnings_as_errors': False, 'exact_lines': False, 'routed': no_flags()}
PYTHONS = ['3.10', '3.11', '3.12', '3.13', '3.14']
_CHOICES = {'debug_info': ['none', 'lines', 'full'], 'linkage': ['dynamic', 'static'], 'optimization': ['none', 'size', 'speed'], 'output': ['kernels', 'shared', 'static', 'extension'], 'std': ['c++11', 'c++14', 'c++17', 'c++20'], 'target_env': ['vulkan1.0', 'vulkan1.1', 'vulkan1.2', 'vulkan1.3', 'vulkan1.4']}

def check_defines(label, field, defines):
    for define in defines:
        if not is_identifier(_macro(define)) or '\n' in define:
            fail('{} has `{}` in `{}`.\nWrite NAME or NAME=value, on one line and without -D.'.format(label, define, field))

def _check_choices(label, values):
    for field, choices in _CHOICES.items():
        if values[field] not in choices:
            fail('{} has `{}` set to `{}`.\nUse one of: {}.'.format(label, field, values[field], ', '.join(choices)))

def _macro(define):
    return define.split('=')[0].split('(')[0]

def not_replaced(words, variant, start=0):
    replaced = [_macro(define) for define in variant['defines']]
    return [word for word in words if _macro(word[start:]) not in replaced]

def as_variant(settings, name):
    variant, routed = (settings['variants'][name], settings['routed'])
    return dict(settings) | {'defines': not_replaced(settings['defines'], variant) + variant['defines'], 'routed': dict(routed) | {'macros': not_replaced(routed['macros'], variant, len('-D'))}, 'optimization': variant['optimization'] or settings['optimization'], 'target_env': variant['target_env'] or settings['target_env']}

def checked_settings(label, fields, options):
    values = dict(DEFAULTS) | dict({k: v for k, v in fields.items() if k in DEFAULTS and v != None})
    _check_choices(label, values)
    settings = dict(values)
    settings['rdc'] = settings['rdc'] or settings['lto']
    settings['has_std'] = fields.get('std') != None
    settings['output'] = 'program' if fields.get('is_program') else settings['output']
    check_defines(label, 'defines', settings['defines'])
    check_defines(label, 'public_defines', settings['public_defines'])
    check_host_flags(label, settings['host_flags'], settings['link_flags'])
    check_instantiate(label, settings['instantiate'])
    settable = ['optimization', 'target_env'] if 'target_env' in fields else []
    settings['variants'] = checked_variants(label, settings['variants'], settable)
    for name, variant in settings['variants'].items():
        its = 'The variant `{}` of {}'.format(name, label)
        check_defines(its, 'defines', variant['defines'])
        _check_choices(its, dict(as_variant(settings, name)) | {'output': DEFAULTS['output']})
    if settings['max_registers'] not in [None] + list(range(16, 256)):
        fail('{} has `max_registers` set to {}.\nUse a number from 16 to 255.'.format(label, settings['max_registers']))
    versions = settings['python_versions']
    if versions != ['abi3'] and (not all([version in PYTHONS for version in versions])):
        fail('{} has `python_versions` set to {}.\nUse any of {}, or `abi3` alone.'.format(label, ', '.join(versions), ', '.join(PYTHONS)))
    settings['routed'] = route_flags(label, settings['flags'], options)
    return settings

def check_python_module(label, name):
    for part in name.split('.'):
        plain = ''.join([part[i] if part[i] <= '~' else '_' for i in range(len(part))])
        if not is_identifier(plain):
            fail('{} has `python_module` set to `{}`. Use a dotted name, such as `my_package.kernels`.'.format(label, name))

def check_include_dir(label, package, directory):
    depth = -1 if directory.startswith('/') else 0
    for part in '{}/{}'.format(package, directory).split('/'):
        if depth >= 0 and part not in ['', '.']:
            depth += -1 if part == '..' else 1
    if depth < 0:
        fail('{} has `{}` in `include_dirs`, which is outside the repository. Use a path relative to the BUILD file.'.format(label, directory))

def links(consumer, other):
    if other['output'] == 'extension':
        return False
    if 'program' in [consumer['output'], other['output']]:
        return other['output'] != 'program'
    if consumer['output'] != 'kernels':
        return other['rdc'] or other['output'] != 'kernels'
    return consumer['rdc'] and other['rdc']

def as_linked(consumer, other):
    for_debugger = 'full' in [consumer['debug_info'], other['debug_info']]
    return dict(other) | {'lto': consumer['lto'] and other['rdc'] and (not for_debugger)}

def names_linked(settings):
    own = [word[2:] for word in settings['link_flags'] if word.startswith('-l')]
    return settings['routed']['libraries'] + own

def macro_value(settings, name):
    value = ''
    defines = settings['defines'] + settings['public_defines']
    for word in ['-D' + define for define in defines] + settings['routed']['macros']:
        if word[2:].split('=')[0] == name:
            value = word.partition('=')[2] or '1' if word.startswith('-D') else ''
    return value
