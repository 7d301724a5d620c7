"""Written by build-support/starlark.py from plan/flags.py. Edit that."""

NOTHING = ''
VALUE = 'value'
LIST = 'list'
WORDS = 'words'
AS_IT_IS = ['{flag}']
Flags = dict

def no_flags():
    return {'macros': [], 'includes': [], 'language': [], 'compile': [], 'math': [], 'host': [], 'link_driver': [], 'device_link': [], 'lto_link': [], 'fatbin': [], 'link': [], 'libraries': [], 'conditions': [], 'warnings': []}
Option = dict

def option(names, takes=NOTHING, gives=None, *, by_value=None, needs='', field='', refused='', ignored=''):
    for stage in gives or {}:
        if stage not in no_flags():
            fail('The option {} is for `{}`, which is no stage.'.format(names, stage))
    return {'names': names.split(' '), 'takes': takes, 'gives': {'compile': AS_IT_IS} if gives == None else dict(gives), 'by_value': dict(by_value or {}), 'needs': needs, 'field': field, 'refused': refused or ('Use the `{}` field instead.'.format(field) if field and (not ignored) else ''), 'ignored': ignored}
_UNKNOWN = option('')
Flag = dict

def find_option(word, options):
    name, equals, value = word.partition('=')
    for each in options:
        if name in each['names'] or name + '*' in each['names']:
            return (each, value if equals else None)
    joined = {len(known): each for each in options for known in each['names'] if known.endswith('*') and word.startswith(known[:-1])}
    return (joined[max(joined)], word[max(joined) - 1:]) if joined else (None, None)

def split_flags(label, words, options):
    flags = []
    is_value = False
    for word in words:
        if is_value:
            flags[-1]['words'].append(word)
            flags[-1]['value'], is_value = (word, False)
            continue
        found, value = find_option(word, options)
        flags.append({'option': found or _UNKNOWN, 'words': [word], 'value': value or ''})
        is_value = value == None and flags[-1]['option']['takes'] != NOTHING
    if is_value and (not flags[-1]['option']['refused']):
        fail('{} has `{}` last in `flags`.\nPut its value after it.'.format(label, words[-1]))
    return flags

def _cut_at_commas(text):
    items, depth, quoted = ([''], 0, False)
    for index in range(len(text)):
        character = text[index]
        quoted = quoted != (character == '"')
        depth += 0 if quoted else {'(': 1, ')': -1}.get(character, 0)
        if character != ',' or quoted or depth > 0:
            items[-1] += character
        elif items[-1].endswith('\\'):
            items[-1] = items[-1][:-1] + ','
        else:
            items.append('')
    return [item for item in items if item]

def _items(flag):
    takes = flag['option']['takes']
    if takes in [NOTHING, VALUE]:
        return [flag['value']]
    items = _cut_at_commas(flag['value'])
    if takes == WORDS:
        return [word for item in items for word in item.split(' ') if word]
    is_one_macro = 'macros' in flag['option']['gives'] and any([item[0].isdigit() for item in items])
    return [flag['value']] if is_one_macro else items
_SHELL_ACTS_ON = ['$', '`', ';', '&', '|', '<', '>', '(', ')', '"', "'", '\\', '*', '\n']

def _check(label, flag):
    if flag['option']['refused']:
        fail('{} has `{}` in `flags`, but the rule owns that flag.\n'.format(label, flag['words'][0]) + flag['option']['refused'])
    is_passed = AS_IT_IS in flag['option']['gives'].values()
    for word in flag['words'] if is_passed else []:
        special = [character for character in _SHELL_ACTS_ON if character in word]
        if special:
            fail("{} has `{}` in `flags`, and the compiler's shell would act on its `{}`.\nRemove it.".format(label, word, special[0]))

def route_flags(label, words, options):
    routed = dict(no_flags())
    for flag in split_flags(label, words, options):
        _check(label, flag)
        found, text = (flag['option'], ' '.join(flag['words']))
        why = found['ignored']
        if found['by_value'] and flag['value'] not in found['by_value']:
            why = 'only {} can be had.'.format(', '.join(found['by_value']))
        if why:
            routed['warnings'].append('`{}` in `flags` has no effect: {}'.format(text, why))
            continue
        for stage, forms in found['by_value'].get(flag['value'], found['gives']).items():
            if forms == AS_IT_IS:
                routed[stage].extend(flag['words'])
            else:
                routed[stage].extend([form.format(item) for item in _items(flag) for form in forms])
        routed['conditions'].extend(['{} {}'.format(found['needs'], text)] if found['needs'] else [])
    return dict(routed)

def given_for(stage, words, options):
    flags = split_flags('', list(words) + [''], options)
    wanted = [f for f in flags if stage in f['option']['by_value'].get(f['value'], f['option']['gives'])]
    return [item for flag in wanted for item in _items(flag)]
