"""Written by build-support/starlark.py from plan/variants.py. Edit that."""

load(':plan/names.bzl', 'is_identifier', 'unique')
INSTANCE = 'pants_gpu_instance_'
Variant = dict

def _is_text(value):
    return type(value) == type('')

def _is_texts(value):
    return type(value) in [type([]), type(())] and all([_is_text(each) for each in value])

def _is_dict(value):
    return type(value) == type({})

def _variant(label, name, given, settable):
    keys = ['source', 'defines'] + list(settable)
    if not _is_text(name) or not is_identifier(str(name)):
        fail('{} has a variant named `{}`.\nUse letters, digits and `_`, since Python and C call it by that name.'.format(label, name))
    if not _is_dict(given):
        fail('{} has `{}` for the variant `{}`.\nUse a dict of: {}.'.format(label, given, name, ', '.join(keys)))
    for key, value in given.items():
        if key not in keys:
            fail('{} has `{}` in the variant `{}`.\nUse only: {}.'.format(label, key, name, ', '.join(keys)))
        if not (_is_texts(value) if key == 'defines' else _is_text(value)):
            fail('{} has `{}` set to `{}` in the variant `{}`.\nUse {}.'.format(label, key, value, name, 'a list of strings' if key == 'defines' else 'a string'))
    return {'source': given.get('source', ''), 'defines': list(given.get('defines', [])), 'optimization': given.get('optimization', ''), 'target_env': given.get('target_env', '')}

def checked_variants(label, given, settable):
    if not _is_dict(given):
        fail('{} has `variants` that are no dict.\nMap each name to a dict.'.format(label))
    return {name: _variant(label, name, each, settable) for name, each in given.items()}

def variants_by_source(label, given, sources):
    found = {source: [] for source in sources}
    for name, source in given.items():
        if not source and len(sources) != 1:
            fail("{} compiles {} sources, and its variant `{}` names none.\nSet the variant's `source` to one of: {}.".format(label, len(sources), name, ', '.join(sources[:12])))
        if source and source not in found:
            fail('The variant `{}` of {} is of {}, which the target does not compile.\nIt compiles: {}.'.format(name, label, source, ', '.join(sources[:12]) or 'nothing'))
        found[source or sources[0]].append(name)
    return {source: sorted(names) or [''] for source, names in found.items()}

def check_instantiate(label, given):
    if not _is_dict(given):
        fail('{} has an `instantiate` that is no dict.\nMap names to kernels.'.format(label))
    for name, value in given.items():
        listed = [value] if _is_text(value) else value
        fits = _is_text(name) and is_identifier(str(name)) and _is_texts(listed) and (len(listed) > 0)
        if not fits or any([not e.strip() or ';' in e or '\n' in e or ('#' in e) for e in listed]):
            fail('{} has `{}`: `{}` in `instantiate`.\nMap a Python name to a C++ one, such as `scale_f32`: `scale<float>`, or to a list of them.'.format(label, name, value))

def instances_of(instantiate):
    instances = {}
    for name, value in instantiate.items():
        if _is_text(value):
            instances[name] = str(value)
        else:
            instances.update({'{}_{}'.format(index, name): each for index, each in enumerate(unique(value))})
    return instances

def list_of(instance):
    return instance.partition('_')[2] if instance[0].isdigit() else ''
