"""Written by build-support/starlark.py from plan/device_link.py. Edit that."""

load(':plan/model.bzl', 'Artifact', 'Evidence', 'Image', 'Step', 'Unit', 'Work', 'evidence', 'host_object', 'image', 'merged', 'output', 'source_of', 'work')
load(':plan/names.bzl', 'unique')

def archive_inputs(archives):
    return {'{}.a'.format(index): source_of(each) for index, each in enumerate(archives)}

def linked_images(name, compiled, archives, link):
    works = [work(compiled['steps'], objects=compiled['objects'])]
    for arch in unique([each['arch'] for each in compiled['relocatable']]):
        steps, code, usage = link(arch, [i for i in compiled['relocatable'] if i['arch'] == arch])
        file = '{}.{}.{}'.format(name, arch.replace(':', '_'), code['file'].split('.')[-1])
        checked = {'cubin': code} if file.endswith('.cubin') else {}
        found = [dict(each) | {'files': dict(each['files']) | {'usage': usage} | dict(checked)} for each in compiled['evidence'] if each['arch'] == arch]
        found += [evidence(each['source'], arch, 'archive', {'archive': source_of(each), 'usage': usage} | dict(checked)) for each in archives]
        works.append(work(steps, images=[image('', arch, file, code)], evidence=found))
    return merged(works)

def with_object(compiled, made):
    return merged([compiled, work([made], objects=[host_object('', output(made, 'unit.o'))])])
