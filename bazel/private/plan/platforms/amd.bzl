"""Written by build-support/starlark.py from plan/platforms/amd.py. Edit that."""

load(':plan/helpers.bzl', 'PROGRAMS')
load(':plan/compilers/gcc.bzl', 'GCC')
load(':plan/compilers/hip_clang.bzl', 'HIP_CLANG', 'PRINT_NOTES', 'bundling')
load(':plan/device_link.bzl', 'linked_images', 'with_object')
load(':plan/model.bzl', 'LOG', 'Arch', 'Artifact', 'Image', 'Job', 'Step', 'Unit', 'Work', 'output', 'step', 'tool')
load(':plan/names.bzl', 'mounts', 'unique')
load(':plan/packages/rocm.bzl', 'llvm')
load(':plan/platforms/model.bzl', 'Platform', 'Request')
_FEATURES = ['sramecc+', 'sramecc-', 'xnack+', 'xnack-']
_CLANG = mounts(['clang'])

def vendor_archs(label, listed, vendor, is_own_choice):
    if vendor not in ['amd', 'nvidia']:
        fail('The `platform` of {} is `{}`. Use `amd` or `nvidia`.'.format(label, vendor))
    own = [arch for arch in listed if arch.startswith('gfx') == (vendor == 'amd')]
    if listed and (not own) and (vendor == 'amd' or is_own_choice):
        fail('{} is built for {}, and its `archs` ({}) name no such GPU.\nAdd one, such as {}, or change its `platform`.'.format(label, vendor, ', '.join(listed), 'gfx942' if vendor == 'amd' else 'sm_90'))
    return own

def _arch(label, spelling, known):
    parts = spelling.split(':')
    if parts[0] not in known:
        fail('{} asks for `{}`, which the HIP compiler does not know.\nIn `archs`, use one of: {}.'.format(label, spelling, ', '.join(known)))
    features = sorted(parts[1:])
    is_repeated = len(unique([feature[:-1] for feature in features])) < len(features)
    if is_repeated or any([feature not in _FEATURES for feature in features]):
        fail('{} asks for `{}`.\nIn `archs`, a feature is one of {}, and is given once.'.format(label, spelling, ', '.join(_FEATURES)))
    return ':'.join([parts[0]] + list(features))

def _archs(request):
    label = request['label']
    archs = unique([_arch(label, each, request['toolkit']['archs']) for each in request['archs']])
    if not archs:
        fail('{} has empty `archs`.\nName one, such as gfx942.'.format(label))
    for library in request['libraries']:
        if library['settings']['max_registers']:
            fail('{} sets `max_registers`, which clang has no flag for on AMD GPUs.\nRemove it, and put `__attribute__((amdgpu_num_vgpr(N)))` on the kernel.'.format(label))
        if library['settings']['libraries']:
            fail('{} is built for AMD GPUs, and `libraries` are NVIDIA\'s.\nRemove them, or set `platform="nvidia"`.'.format(label))
    return [{'arch': arch, 'virtual': ''} for arch in sorted(archs)]

def _link_step(job, arch, images):
    inputs = {'{}.bc'.format(index): each['artifact'] for index, each in enumerate(images)}
    features = [feature[-1] + feature[:-1] for feature in arch.split(':')[1:]]
    level = {'none': '0', 'size': '2', 'speed': '3'}[job['settings']['optimization']]
    command = [llvm('lld'), '-flavor', 'gnu', '-m', 'elf64_amdgpu', '--no-undefined', '-shared']
    command += ['-plugin-opt=-amdgpu-internalize-symbols', '-plugin-opt=mcpu=' + arch.split(':')[0]]
    command.append('-plugin-opt=O' + level)
    command += ['-plugin-opt=-mattr=' + ','.join(features)] if features else []
    command += list(job['settings']['routed']['device_link']) + list(inputs) + ['-o', 'unit.hsaco']
    name = arch.replace(':', '_') + '.link'
    return step(name, '', arch, 'device link', [command], ['unit.hsaco'], _CLANG, inputs=inputs)

def _registration_step(linked):
    objects = {'{}.o'.format(index): each['artifact'] for index, each in enumerate(linked['objects'])}
    bundle, images = bundling(linked['images'])
    nm = 'nm=.gpu/gcc/bin/nm --undefined-only ' + ' '.join(objects)
    commands = [bundle, ['.gpu/gcc/bin/awk', '-v', nm, PROGRAMS['name_bundle.awk']], ['.gpu/gcc/bin/g++', '-c', 'unit.s', '-o', 'unit.o']]
    tools, inputs = (mounts(['clang', 'gcc']), dict(objects) | dict(images))
    return step('all.link', '', 'all', 'device link', commands, ['unit.o'], tools, inputs=inputs)

def _link(name, job, compiled, archives):
    if archives and (not job['for_host']):
        fail('{} has {}. On AMD an archive can supply only host code.\nSet `output="shared"`, or list its sources.'.format(job['label'], archives[0]['source']))

    def link(arch, images):
        made = _link_step(job, arch, images)
        code = output(made, 'unit.hsaco')
        title, inputs = (made['name'] + '.notes', {'unit.hsaco': code})
        notes = step(title, '', arch, 'notes', [PRINT_NOTES], [], _CLANG, inputs=inputs, prints_data=True)
        return ([made, notes], code, output(notes, LOG))
    if not compiled['relocatable']:
        return compiled
    linked = linked_images(name, compiled, [], link)
    return with_object(linked, _registration_step(linked)) if job['for_host'] else linked
AMD_PLATFORM = {'name': 'amd', 'alias': 'hip_library', 'toolchain': 'hip', 'compilers': [HIP_CLANG, GCC], 'default_archs': ['gfx90a', 'gfx942', 'gfx1100'], 'archs': _archs, 'release': lambda request: request['toolkit']['version'], 'dependencies': lambda request, settings: [], 'runtime': lambda request: [request['toolkit']['components'][name] for name in ['optional', 'runtime']], 'host_trees': {}, 'library': None, 'link': _link, 'embeds': False, 'demangler': tool([llvm('llvm-cxxfilt')]), 'disassembler': tool([llvm('llvm-objdump'), '--disassemble'])}
