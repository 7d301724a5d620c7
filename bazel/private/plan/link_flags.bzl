"""Written by build-support/starlark.py from plan/link_flags.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Job', 'Unit')
load(':plan/names.bzl', 'unique')
load(':plan/packages/gcc.bzl', 'SYSTEM_LIBRARIES')
load(':plan/packages/nvidia.bzl', 'named_by_flags')
load(':plan/settings.bzl', 'Settings')
UserLink = dict
_ALWAYS_LINKED = ['amdhip64', 'cudadevrt', 'cudart_static', 'culibos', 'stdc++fs']
_ALSO_LINKED = ['-fopenmp', '-pg', '-pthread', '--coverage']

def user_link(job, linked, archives, included):
    own, is_archive = (job['settings']['routed']['link'], job['settings']['output'] == 'static')
    words = [word for index, word in enumerate(own) if not word.startswith('-L') and (not is_archive or '-Xlinker' in own[max(index - 1, 0):index + 1])]
    routed = [word for each in linked for word in each['routed']['link']]
    given = [word for each in linked for word in each['link_flags']]
    compiled = [word for each in linked for word in each['host_flags']]
    words += unique([word for word in routed + compiled if word in _ALSO_LINKED])
    warnings = ['`{}` in `{}` has no effect: put the archive itself in `sources`.'.format(word, field) for field, some in [('flags', routed), ('link_flags', given)] for word in unique(some) if word.startswith('-L') and (not word.startswith('-L/'))]
    words += unique([word for word in routed + given if word.startswith('-L/')])
    searched = list(words) + list(['-L' + d for d in job['toolkit']['components']['host']['link_dirs']])
    may_be_anywhere = is_archive or any([word.startswith('-L/') for word in searched])
    had = _ALWAYS_LINKED + [each['source'].split('/')[-1][3:-2] for each in archives]
    had += [flag[6:].split('.')[0] for each in included for flag in each['link_flags']]
    had += [soname[3:].split('.')[0] for each in included for soname in each['loaded']]

    def library(name):
        if name == 'gomp':
            return ['-fopenmp']
        return [] if name in had or named_by_flags([name]) else ['-l' + name]
    for name in unique([name for each in linked for name in each['routed']['libraries']]):
        if may_be_anywhere or name in SYSTEM_LIBRARIES or library(name) != ['-l' + name]:
            words += library(name)
        else:
            warnings.append('`-l{}` in `flags` has no effect: the toolchain has no such library.'.format(name))
    for word in [word for word in given if word != '-lstdc++' and (not word.startswith('-L'))]:
        words += library(word[2:]) if word.startswith('-l') else [word]
    return {'words': words, 'openmp': '-fopenmp' in words, 'shares_cxx': '-lstdc++' in given or '-shared-libgcc' in given, 'warnings': warnings}
