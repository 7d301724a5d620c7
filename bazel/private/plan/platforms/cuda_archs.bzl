"""Written by build-support/starlark.py from plan/platforms/cuda_archs.py. Edit that."""

load(':plan/model.bzl', 'Arch')
load(':plan/platforms/model.bzl', 'Request')
_SPELLINGS = 'sm_90, sm_90a, compute_90, 90, 90-real, 90-virtual, 9.0, 9.0+PTX, compute_80:sm_86, all-major'
_ONLY_IN = {'12.9': ['50', '52', '53', '60', '61', '62', '70', '72', '101', '101a', '101f'], '13.0': ['88', '110', '110a', '110f']}

def _digits(name):
    return name.split('_')[-1].rstrip('af')

def _order(name):
    return (int(_digits(name)), name)

def _is_code(code):
    digits = code[:-1] if code[-1:] in ['a', 'f'] else code
    return len(digits) in [2, 3] and digits.strip('0123456789') == '' and (digits[0] != '0')

def _pairs(spelling, supported):
    if spelling in ['all', 'all-major']:
        plain = sorted([name for name in supported if name[-1] not in 'af'], key=_order)
        majors = [name for name in plain if name.endswith('0') or name == plain[0]]
        newest = 'compute_' + majors[-1][3:]
        chosen = plain if spelling == 'all' else majors
        return [('compute_' + name[3:], name) for name in chosen] + [(newest, newest)]
    if ':' in spelling:
        virtual, _, rest = spelling.partition(':')
        images = rest.split(',')
        valid = virtual.startswith('compute_') and _is_code(virtual[8:])
        for image in images:
            valid = valid and (image == virtual or (image.startswith('sm_') and _is_code(image[3:])))
        return [(virtual, image) for image in images] if valid else []
    if spelling.startswith('sm_'):
        code, kinds = (spelling[3:], ['sm_'])
    elif spelling.startswith('compute_'):
        code, kinds = (spelling[8:], ['compute_'])
    elif '.' in spelling:
        major, _, minor = spelling.removesuffix('+PTX').partition('.')
        code = major + minor if len(minor.rstrip('af')) == 1 else ''
        kinds = ['sm_', 'compute_'] if spelling.endswith('+PTX') else ['sm_']
    elif spelling.endswith('-real'):
        code, kinds = (spelling[:-5], ['sm_'])
    elif spelling.endswith('-virtual'):
        code, kinds = (spelling[:-8], ['compute_'])
    else:
        code, kinds = (spelling, ['sm_', 'compute_'])
    return [('compute_' + code, kind + code) for kind in kinds] if _is_code(code) else []

def _can_assemble(virtual, image):
    low, high = (int(_digits(virtual)), int(_digits(image)))
    if virtual.endswith('a'):
        return virtual.split('_')[1] == image.split('_')[1]
    if virtual.endswith('f'):
        return low <= high and low // 10 == high // 10
    return low <= high

def _check_supported(request, name):
    toolkit, code = (request['toolkit'], name.split('_')[1])
    if 'sm_' + code in toolkit['archs']:
        return
    fix = 'Remove {} from `archs`'.format(name)
    for version, codes in _ONLY_IN.items():
        if code in codes and version != toolkit['version']:
            fix += ', or set ' + request['version_setting'].format(version)
    fail('{} asks for {}, which CUDA {} cannot build. It builds {}.\n{}.'.format(request['label'], name, toolkit['version'], ', '.join(toolkit['archs']), fix))

def resolve_archs(request):
    label = request['label']
    sources = {}
    words = [word for text in request['archs'] for word in text.replace(';', ' ').split(' ')]
    for spelling in [word for word in words if word]:
        pairs = _pairs(spelling, request['toolkit']['archs'])
        if not pairs:
            fail('{} asks for `{}`, which is not a CUDA architecture.\nIn `archs`, write one like: {}.'.format(label, spelling, _SPELLINGS))
        for virtual, image in pairs:
            _check_supported(request, image)
            _check_supported(request, virtual)
            if not _can_assemble(virtual, image):
                fail('{} asks for `{}`, but {} cannot be made from {}.\nIn `archs`, write {} alone.'.format(label, spelling, image, virtual, image))
            if sources.setdefault(image, virtual) != virtual:
                fail('{} asks for {} from both {} and {}.\nKeep one of them in `archs`.'.format(label, image, sources[image], virtual))
    if not sources:
        fail('{} has empty `archs`.\nName one, such as sm_90.'.format(label))
    return [{'arch': name, 'virtual': sources[name]} for name in sorted(sources, key=_order)]
