"""Written by build-support/starlark.py from plan/dependencies.py. Edit that."""

load(':plan/names.bzl', 'tree_of')
SharedLibrary = dict

def shared_library(soname, *, requirement='', tree='', bundled=False, loads=(), opens=(), stub='', symbols=''):
    return {'soname': soname, 'requirement': requirement, 'tree': tree, 'bundled': bundled, 'loads': list(loads), 'opens': list(opens), 'stub': stub, 'symbols': symbols}

def loaded_with(sonames, known):
    depths = {soname: 0 for soname in sonames if soname in known}
    for depth in range(len(known)):
        for soname in [name for name in depths if depths[name] == depth]:
            depths.update({name: depth + 1 for name in known[soname]['loads'] if name in known})
    return [known[name] for name in sorted(depths, key=lambda name: (-depths[name], name))]
Release = dict
Dependency = dict

def dependency(name, *, trees=(), include_dirs=(), defines=(), defines_for=None, includes=(), compile_flags=None, link_dirs=(), link_flags=(), as_needed=False, shared=(), archives=(), ships=(), shares_cxx=False, heavy=False, loaded=(), undefined=(), release=None):
    for directory in list(include_dirs) + list(link_dirs):
        if not directory.startswith('/') and tree_of(directory) not in trees:
            fail('The dependency {} names {}, outside its trees.'.format(name, directory))
    return {'name': name, 'trees': list(trees), 'include_dirs': list(include_dirs), 'defines': list(defines), 'defines_for': dict(defines_for or {}), 'includes': list(includes), 'compile_flags': dict(compile_flags or {}), 'link_dirs': list(link_dirs), 'link_flags': list(link_flags), 'as_needed': as_needed, 'shared': list(shared), 'archives': list(archives), 'ships': list(ships), 'shares_cxx': shares_cxx, 'heavy': heavy, 'loaded': list(loaded), 'undefined': list(undefined), 'release': release}
