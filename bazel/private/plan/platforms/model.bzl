"""Written by build-support/starlark.py from plan/platforms/model.py. Edit that."""

load(':plan/dependencies.bzl', 'Dependency')
load(':plan/model.bzl', 'Arch', 'Compiler', 'Job', 'Tool', 'Toolkit', 'Unit', 'Work')
load(':plan/settings.bzl', 'Settings')
Library = dict
Extension = dict
Request = dict
Platform = dict
