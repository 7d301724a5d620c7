"""Written by build-support/starlark.py from plan/export.py. Edit that."""

STUBS = 'stubs'
THIRD_PARTY = 'third_party'

def _for_pkg_config(word):
    for special in ['\\', ' ', '"', "'", '#']:
        word = word.replace(special, '\\' + special)
    return word.replace('${', '$\\{')

def _for_cmake(words, start=''):
    items = []
    for word in words:
        for special in ['\\', '"', '$', ';']:
            word = word.replace(special, '\\' + special)
        items.append(start + word)
    return items

def _pkg_config(name, include_dirs, defines, flags):
    compiling = ['-I${prefix}/' + _for_pkg_config(directory) for directory in include_dirs]
    compiling += ['-D' + _for_pkg_config(define) for define in defines]
    linking = ['-L${prefix}', '-L${prefix}/' + STUBS] + list([_for_pkg_config(f) for f in ['-l' + name] + list(flags)])
    linking += ['-Wl,-rpath,${prefix}', '-Wl,-rpath-link,${prefix}/' + STUBS]
    return ['prefix=${pcfiledir}/../..', '', 'Name: ' + name, 'Description: Built by pants-gpu', 'Version: 0', 'Cflags: ' + ' '.join(compiling), 'Libs: ' + ' '.join(linking)]

def _cmake(name, file, include_dirs, defines, flags):
    options = ['-L${_root}', '-L${_root}/' + STUBS, '-Wl,-rpath,${_root}']
    properties = {'IMPORTED_LOCATION': ['${_root}/' + file], 'IMPORTED_NO_SONAME': ['TRUE'], 'INTERFACE_INCLUDE_DIRECTORIES': ['${_include_dirs}'], 'INTERFACE_COMPILE_DEFINITIONS': _for_cmake(defines), 'INTERFACE_LINK_OPTIONS': list(options) + ['-Wl,-rpath-link,${_root}/' + STUBS], 'INTERFACE_LINK_LIBRARIES': [' '.join(_for_cmake(flags))]}
    candidates = ' '.join(['"{}"'.format(each) for each in _for_cmake(include_dirs, '${_root}/')])
    return ['if(NOT TARGET {}::{})'.format(name, name), '  get_filename_component(_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)', '  set(_include_dirs)', '  foreach(_directory {})'.format(candidates), '    if(IS_DIRECTORY "${_directory}")', '      list(APPEND _include_dirs "${_directory}")', '    endif()', '  endforeach()', '  add_library({}::{} {} IMPORTED)'.format(name, name, 'STATIC' if file.endswith('.a') else 'SHARED'), '  set_target_properties({}::{} PROPERTIES'.format(name, name)] + list(['    {} "{}"'.format(key, ';'.join(items)) for key, items in properties.items()]) + ['  )', 'endif()']

def package_files(name, file, include_dirs, defines, flags):
    searched = list(include_dirs) + [THIRD_PARTY]
    return {'lib/pkgconfig/{}.pc'.format(name): '\n'.join(list(_pkg_config(name, searched, defines, flags)) + ['']), 'lib/cmake/{}/{}Config.cmake'.format(name, name): '\n'.join(list(_cmake(name, file, searched, defines, flags)) + [''])}
