"""Written by build-support/starlark.py from plan/library.py. Edit that."""

load(':plan/link.bzl', 'link_host')
load(':plan/model.bzl', 'Compiler', 'Dependency', 'Host', 'Job', 'Plan', 'Unit', 'Work', 'evidence', 'merged', 'ordered_steps', 'work')
load(':plan/names.bzl', 'mount', 'unique')
load(':plan/platforms/model.bzl', 'Platform', 'Request')
load(':plan/registry.bzl', 'PLATFORMS')
load(':plan/settings.bzl', 'Settings', 'as_linked', 'checked_settings')

def settings_for(platform, label, fields):
    compilers = platform['compilers']
    owned = {flag: field for each in compilers for flag, field in each['owned_flags'].items()}
    return checked_settings(label, fields, owned)

def compiler_for(platform, source):
    fits = {len(suffix): each for each in platform['compilers'] for suffix in each['suffixes'] if source.endswith(suffix)}
    return fits[max(fits)] if fits else None

def _is_archive(unit):
    return unit['source'].endswith('.a')

def _compiler(request, unit):
    platform = PLATFORMS[request['platform']]
    return compiler_for(platform, unit['source']) or platform['compilers'][0]

def _jobs(request):
    platform, consumer = (PLATFORMS[request['platform']], request['libraries'][0]['settings'])
    archs = platform['archs'](request)
    jobs = []
    for index, library in enumerate(request['libraries']):
        job = {'id': 'library-{}'.format(index), 'label': request['label'], 'settings': as_linked(consumer, library['settings']), 'archs': archs, 'toolkit': request['toolkit'], 'dependencies': platform['dependencies'](request, library['settings']), 'for_host': consumer['output'] != 'kernels'}
        jobs.append((job, [unit for unit in library['units'] if not _is_archive(unit)]))
    return jobs

def _host_library(request, jobs, linked, archives):
    dependencies = [each for job, _ in jobs for each in job['dependencies']]
    dependencies += [each for _, units in jobs for unit in units for each in unit['dependencies']]
    dependencies += PLATFORMS[request['platform']]['runtime'](request)
    built, host = link_host(request['name'], jobs[0][0], linked['objects'], archives, dependencies)
    if host['output'] == 'static':
        if request['include_dirs']:
            host['include_dirs'] = request['include_dirs']
        return (merged([work(linked['steps']), built]), host)
    own = {unit['source']: True for unit in jobs[0][1]}
    functions = [evidence(each['source'], 'host', 'host', {'object': each['artifact']}) for each in linked['objects'] if each['source'] in own]
    return (merged([work(linked['steps'], evidence=functions), built]), host)

def _archs_in(built, job):
    holders = [each['arch'] for each in built['images']]
    if job['for_host']:
        holders = [arch for each in built['steps'] for arch in each['arch'].split(', ')]
    held = {arch: True for arch in holders}
    return [each['arch'] for each in job['archs'] if each['arch'] in held]

def plan_library(request):
    platform, jobs = (PLATFORMS[request['platform']], _jobs(request))
    job = jobs[0][0]
    archives = [unit for each in request['libraries'] for unit in each['units'] if _is_archive(unit)]
    compiled = merged([_compiler(request, unit)['compile'](its, unit) for its, units in jobs for unit in units])
    built = platform['link'](request['name'], job, compiled, archives)
    host = None
    if job['for_host'] and (built['objects'] or archives):
        built, host = _host_library(request, jobs, built, archives)
    return {'platform': platform['name'], 'toolkit': platform['release'](request), 'archs': _archs_in(built, job), 'steps': ordered_steps(built['steps']), 'images': built['images'], 'evidence': built['evidence'], 'extras': built['extras'], 'device_linked': job['settings']['rdc'] and (not job['for_host']), 'host': host, 'demangler': platform['demangler'], 'disassembler': platform['disassembler']}
EditorCommand = dict

def _moved(dependency, places):

    def moved(word):
        before, start, rest = word.partition(mount(''))
        tree, slash, path = rest.partition('/')
        return before + places[tree] + slash + path if start and tree in places else word
    flags = dependency['compile_flags']
    return dict(dependency) | {'include_dirs': [moved(directory) for directory in dependency['include_dirs']], 'compile_flags': {name: [moved(flag) for flag in flags[name]] for name in flags}}

def editor_commands(request, places):
    components = request['toolkit']['components']
    commands = []
    for job, units in _jobs(request):
        moved = {name: _moved(each, places) for name, each in components.items()}
        job['toolkit'] = dict(job['toolkit']) | {'components': moved}
        job['dependencies'] = [_moved(each, places) for each in job['dependencies']]
        for unit in units:
            editor = _compiler(request, unit)['editor']
            if editor:
                own = [_moved(each, places) for each in unit['dependencies']]
                arguments, dependencies = editor(job, dict(unit) | {'dependencies': own})
                trees = unique([tree for each in dependencies for tree in each['trees']])
                commands.append({'unit': unit, 'arguments': arguments, 'trees': trees})
    return commands
