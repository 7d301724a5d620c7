"""Written by build-support/starlark.py from plan/options/gcc.py. Edit that."""

_OTHER_OUTPUT = 'Remove it: it would make something other than the target.'
_WHOLE_WORDS = dict({word: _OTHER_OUTPUT for word in ['-c', '-E', '-S', '-M', '-MM', '-o', '-r', '-shared']}) | {'-fsyntax-only': _OTHER_OUTPUT, '-static': "Remove it: CUDA's runtime loads the driver, which takes a shared C library.", '-l': "Write the library's name in the same word, as in `-lm`.", '-L': 'Write the directory in the same word.'}
_BY_THE_MACHINE = 'Name the processor, such as `-march=x86-64-v3`, so that all machines build alike.'
_BEGINNINGS = dict({word: 'Use the `include_dirs` field instead.' for word in ['-I', '-isystem', '-iquote']}) | dict({'-m{}=native'.format(word): _BY_THE_MACHINE for word in ['arch', 'tune', 'cpu']}) | {'-include': 'Put it in `flags`.', '-std=': 'Use the `std` field instead.', '-x': 'Put it in `flags`.', '-flto': "Remove it: the host's code is not optimised at link time.", '@': 'Remove it, and list those options.'}
_FOR_THE_LINK = {word: 'Put it in `link_flags`.' for word in ['-l', '-L', '-Wl,', '-Xlinker']}
_FOR_THE_COMPILE = {word: 'Put it in `defines` or `host_flags`.' for word in ['-D', '-U']}

def check_host_flags(label, host_flags, link_flags):
    fields = [('host_flags', host_flags, _FOR_THE_LINK), ('link_flags', link_flags, _FOR_THE_COMPILE)]
    for field, words, misplaced in fields:
        for index, word in enumerate(words):
            fixes = [fix for start, fix in (dict(_BEGINNINGS) | dict(misplaced)).items() if word.startswith(start)]
            fixes += [_WHOLE_WORDS[word]] if word in _WHOLE_WORDS else []
            if fixes and (not (index and words[index - 1] == '-Xlinker')):
                fail('{} has `{}` in `{}`.\n{}'.format(label, word, field, fixes[0]))
