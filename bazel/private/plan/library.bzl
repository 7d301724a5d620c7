"""Written by build-support/starlark.py from plan/library.py. Edit that."""

load(':plan/calling.bzl', 'CALLER_FILE', 'caller_step')
load(':plan/compilers/gcc.bzl', 'GCC')
load(':plan/dependencies.bzl', 'Dependency')
load(':plan/embedding.bzl', 'embedded')
load(':plan/extension.bzl', 'for_each_python', 'side_by_side')
load(':plan/link.bzl', 'Link', 'Linked', 'link_host')
load(':plan/link_flags.bzl', 'user_link')
load(':plan/model.bzl', 'Compiler', 'Job', 'Plan', 'Unit', 'Work', 'evidence', 'merged', 'no_export', 'ordered_steps', 'output', 'work')
load(':plan/names.bzl', 'mount', 'tree_of', 'unique')
load(':plan/platforms/model.bzl', 'Platform', 'Request')
load(':plan/registry.bzl', 'PLATFORMS')
load(':plan/settings.bzl', 'Settings', 'as_linked', 'as_variant', 'checked_settings')
load(':plan/variants.bzl', 'instances_of')
load(':plan/warnings.bzl', 'unused_in_variant', 'unused_settings')

def settings_for(platform, label, fields):
    return checked_settings(label, fields, platform['compilers'][0]['options'])

def compiler_for(platform, source):
    fits = {len(suffix): each for each in platform['compilers'] for suffix in each['suffixes'] if source.endswith(suffix)}
    return fits[max(fits)] if fits else None

def _is_archive(unit):
    return unit['source'].endswith('.a')

def _compiler(request, job, unit):
    platform, given = (PLATFORMS[request['platform']], job['settings']['routed']['language'])
    found = compiler_for(platform, unit['source']) or platform['compilers'][0]
    if given and found['is_c_family']:
        return platform['compilers'][0] if given[-1] == 'cu' else GCC
    return found

def _is_on_demand(job):
    settings = job['settings']
    return job['for_host'] and settings['output'] == 'kernels' and (not settings['rdc'])

def _for_its_compiler(request, job, unit):
    name = _compiler(request, job, unit)['name']
    own = [dict(each) | {'defines': each['defines'] + each['defines_for'].get(name, [])} for each in unit['dependencies']]
    return dict(unit) | {'dependencies': own}

def _in_parts(job, unit):
    if job['for_host'] or job['settings']['rdc'] or (not unit['instances']):
        return [unit]
    return [dict(unit) | {'id': unit['id'] + ('.{}'.format(at) if at else ''), 'instances': [text], 'part': at} for at, text in enumerate(unit['instances'])]

def _job_of(job, unit):
    if not unit['variant']:
        return job
    return dict(job) | {'settings': as_variant(job['settings'], unit['variant'])}

def _compile(request, job, unit):
    made = _compiler(request, job, unit)['compile'](_job_of(job, unit), unit)
    variant, part = (unit['variant'], unit['part'])
    return dict(made) | {'images': [dict(each) | {'variant': variant, 'part': part} for each in made['images']], 'evidence': [dict(each) | {'variant': variant, 'part': part} for each in made['evidence']]}

def _jobs(request):
    platform, consumer = (PLATFORMS[request['platform']], request['libraries'][0]['settings'])
    archs = platform['archs'](request)
    jobs = []
    for index, library in enumerate(request['libraries']):
        own = library['archs'] and (not library['settings']['rdc'])
        alone = dict(request) | {'libraries': [library], 'archs': library['archs']}
        job = {'id': 'library-{}'.format(index), 'label': request['label'], 'settings': as_linked(consumer, library['settings']), 'archs': platform['archs'](alone) if own else archs, 'toolkit': request['toolkit'], 'dependencies': platform['dependencies'](request, library['settings']), 'for_host': consumer['output'] != 'kernels'}
        units = [unit for unit in library['units'] if not _is_archive(unit)]
        if _is_on_demand(job):
            units = [unit for unit in units if _compiler(request, job, unit)['is_c_family']]
        jobs.append((job, [_for_its_compiler(request, job, unit) for unit in units]))
    return jobs

def _host_link(request, jobs, built, archives):
    job = jobs[0][0]
    named = [each for its, _ in jobs for each in its['dependencies']]
    names = [each['name'] for each in named]
    included = [each for _, units in jobs for unit in units for each in unit['dependencies']]
    included = list({d['name']: d for d in included if d['name'] not in names}.values())
    included += request['linked']
    user = user_link(job, [its['settings'] for its, _ in jobs], archives, included)
    on_demand = [_is_on_demand(its) for its, units in jobs for _ in units] + [False]
    objects = [each['artifact'] for each in built['objects']]
    link = {'name': request['name'], 'job': job, 'objects': [each for index, each in enumerate(objects) if not on_demand[index]], 'on_demand': [each for index, each in enumerate(objects) if on_demand[index]], 'archives': archives, 'dependencies': list(included) + list(named) + list(PLATFORMS[request['platform']]['runtime'](request)), 'user': user, 'include_dirs': request['include_dirs'], 'public_defines': request['public_defines']}
    linked = link_host(link)
    own = built['objects'][:len(jobs[0][1])] if job['settings']['output'] == 'shared' else []
    functions = [evidence(o['source'], 'host', 'host', {'object': o['typed']}) for o in own]
    linked['work'] = merged([work(built['steps'], evidence=functions), linked['work']])
    return (linked, user['warnings'])

def _archs_in(built, job):
    holders = [each['arch'] for each in built['images']]
    holders += [arch for each in built['objects'] for arch in each['archs']]
    held = {arch: True for arch in holders}
    return [each['arch'] for each in job['archs'] if each['arch'] in held]

def _plan(request):
    platform, jobs = (PLATFORMS[request['platform']], _jobs(request))
    job = jobs[0][0]
    archives = [unit for each in request['libraries'] for unit in each['units'] if _is_archive(unit)]
    compiled = merged([_compile(request, its, part) for its, units in jobs for unit in units for part in _in_parts(its, unit)])
    built = platform['link'](request['name'], job, compiled, archives)
    archs = _archs_in(built, job)
    compilers = [_compiler(request, job, unit) for unit in jobs[0][1]]
    warnings = unused_settings(job, compilers, request['libraries'][0]['settings']['lto'])
    for unit, compiler in zip(jobs[0][1], compilers):
        warnings += unused_in_variant(job, unit['variant'], compiler) if unit['variant'] else []
    linked = {'work': built, 'host': None, 'shared': {}, 'export': no_export()}
    if job['for_host'] and platform['embeds']:
        linked = embedded(request['label'], request['name'], built)
        built = linked['work']
    elif job['for_host'] and (built['objects'] or archives):
        linked, more = _host_link(request, jobs, built, archives)
        built = linked['work']
        warnings += more
    elif job['settings']['output'] == 'program':
        fail('{} has nothing to compile.\nName its code in `sources`.'.format(request['label']))
    is_called = job['settings']['output'] in ('kernels', 'shared') and built['images']
    callers = [caller_step(job['toolkit'])] if is_called and job['toolkit']['host_tree'] else []
    return {'platform': platform['name'], 'toolkit': platform['release'](request), 'archs': archs, 'steps': ordered_steps(built['steps'] + callers), 'images': built['images'], 'evidence': built['evidence'], 'extras': built['extras'], 'caller': output(callers[0], CALLER_FILE) if callers else None, 'instances': {name: text for its, _ in jobs for name, text in instances_of(its['settings']['instantiate']).items()}, 'device_linked': job['settings']['rdc'] and (not job['for_host']), 'host': linked['host'], 'shared': linked['shared'], 'export': linked['export'], 'demangler': platform['demangler'], 'disassembler': platform['disassembler'], 'warnings': warnings}

def _is_extension(request):
    return request['libraries'][0]['settings']['output'] == 'extension'

def plan_library(request):
    if not _is_extension(request):
        return _plan(request)
    return side_by_side(request, [(python, _plan(its)) for python, its in for_each_python(request)])
EditorCommand = dict

def _moved(dependency, places):

    def moved(word):
        before, start, rest = word.partition(mount(''))
        tree, slash, path = rest.partition('/')
        return before + places[tree] + slash + path if start and tree in places else word
    flags = dependency['compile_flags']
    return dict(dependency) | {'include_dirs': [moved(directory) for directory in dependency['include_dirs']], 'compile_flags': {name: [moved(flag) for flag in flags[name]] for name in flags}}

def editor_commands(request, places):
    request = for_each_python(request)[-1][1] if _is_extension(request) else request
    components = request['toolkit']['components']
    commands = []
    for job, units in _jobs(request):
        moved = {name: _moved(each, places) for name, each in components.items()}
        job['toolkit'] = dict(job['toolkit']) | {'components': moved}
        job['dependencies'] = [_moved(each, places) for each in job['dependencies']]
        for unit in units:
            editor = _compiler(request, job, unit)['editor']
            if editor and (not tree_of(unit['source'])):
                own = [_moved(each, places) for each in unit['dependencies']]
                arguments, dependencies = editor(_job_of(job, unit), dict(unit) | {'dependencies': own})
                trees = unique([tree for each in dependencies for tree in each['trees']])
                commands.append({'unit': unit, 'arguments': arguments, 'trees': trees})
    return commands
