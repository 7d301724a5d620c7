"""Written by build-support/starlark.py from plan/packages/model.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Toolkit')
Solve = dict

def solve(component, specs, take=('*',), optional=False):
    return {'component': component, 'specs': list(specs), 'take': list(take), 'optional': optional}
Files = dict
Tree = dict

def tree(component, title, files=None, take=('*',)):
    return {'component': component, 'title': title, 'files': files or {'drop': []}, 'take': list(take)}
Toolchain = dict

def bare_toolkit(version, archs, is_arm):
    return {'version': version, 'archs': archs, 'components': {}, 'host_tree': ''}

def toolchain(scope, title, version, solves, trees, toolkit=bare_toolkit, *, renamed=None, added=(), runs_on_macos=False):
    solved = [each['component'] for each in solves(version, 'linux-64')]
    for name, each in trees.items():
        if each['component'] not in solved:
            fail('Nothing of the toolchain {} is solved for its tree {}.'.format(scope, name))
    return {'scope': scope, 'title': title, 'version': version, 'solves': solves, 'trees': dict(trees), 'toolkit': toolkit, 'renamed': dict(renamed or {}), 'added': list(added), 'runs_on_macos': runs_on_macos}

def present_version(chain, version):
    return chain['renamed'].get(version, version)

def tree_owners(chains):
    owners = {}
    for chain in chains:
        for name, each in chain['trees'].items():
            for word in [name, each['component']]:
                if owners.setdefault(word, chain['scope']) != chain['scope']:
                    fail('{} and {} both have a `{}`.'.format(owners[word], chain['scope'], word))
    return {name: chain['scope'] for chain in chains for name in chain['trees']}

def missing_platform(chain, platform, elsewhere):
    if platform.startswith('osx') and (not chain['runs_on_macos']):
        return 'needs {}, which does not run on macOS.\nBuild it {}.'.format(chain['title'], elsewhere)
    return 'needs {}, whose lock has nothing for {}.\nBuild it {}, or write a lock with `pants gpu-lock --toolchain={} --platforms={}`.'.format(chain['title'], platform, elsewhere, chain['scope'], platform)

def missing_tree(chain, name):
    fix = 'Set `linkage="dynamic"`' if name.endswith('-static') else 'Do without it'
    return "needs `{}`, which this {} release's lock lacks.\n{}, or lock a release that has it with `pants gpu-lock --toolchain={}`.".format(name, chain['title'], fix, chain['scope'])
HeaderLibrary = dict
PythonRuntime = dict
Period = dict
PythonLibrary = dict
HIDDEN = {'gcc': ['-fvisibility=hidden'], 'nvcc': ['-Xcompiler=-fvisibility=hidden']}

def python_library(name, title, *, periods=(), include_dirs=(), prefixes=(), vendors=(), keep=(), defines_for=None, compile_flags=None, heavy=False, module_defines=(), name_macro='', sources=(), oldest_abi3='3.10', runtime=None):
    return {'name': name, 'title': title, 'periods': list(periods) or [{'since': [0], 'std': 'c++17', 'defines': []}], 'include_dirs': list(include_dirs), 'prefixes': list(prefixes), 'vendors': list(vendors), 'keep': list(keep), 'defines_for': dict(defines_for or {}), 'compile_flags': dict(compile_flags or {}), 'heavy': heavy, 'module_defines': list(module_defines), 'name_macro': name_macro, 'sources': list(sources), 'oldest_abi3': oldest_abi3, 'runtime': runtime}

def period_of(known, version):
    numbers = [int(part) for part in version.split('+')[0].split('.')[:2] if part.isdigit()]
    begun = [each for each in known['periods'] if each['since'] <= numbers]
    return begun[-1] if begun else None
