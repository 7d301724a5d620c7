"""Written by build-support/starlark.py from plan/compilers/rustc.py. Edit that."""

load(':plan/compilers/common.bzl', 'unit_step')
load(':plan/compilers/ptxas.bzl', 'images_from_ptx')
load(':plan/model.bzl', 'Artifact', 'Job', 'Step', 'Unit', 'compiler', 'output', 'step')
load(':plan/names.bzl', 'mounts')
load(':plan/packages/model.bzl', 'Solve', 'solve', 'toolchain', 'tree')

def _solves(version, platform):
    take = ['rust', 'rust-src', 'libgcc', 'libzlib']
    return [solve('rustc', ['rust={}'.format(version), 'rust-src={}'.format(version)], take)]
RUST = toolchain('rustc', 'Rust', '1.95', _solves, {'rustc': tree('rustc', 'Rust {}', {'keep': ['bin/rustc', 'lib/*.so*', 'lib/rustlib/src/rust/library/*'], 'drop': ['lib/rustlib/*-linux-gnu/*', '*/library/vendor/*', '*/library/std/*']})})
_TOOLS = mounts(['rustc'])
_ENV = {'RUSTC_BOOTSTRAP': '1'}
_LIBRARIES = ['libcompiler_builtins.rlib', 'libcore.rlib']

def _rustc(crate_type, source):
    command = ['.gpu/rustc/bin/rustc', '--target=nvptx64-nvidia-cuda', '--crate-type=' + crate_type]
    command += ['-Zremap-cwd-prefix=.', '-Cpanic=abort', '-Ccodegen-units=1']
    return list(command) + ['-L.', './' + source]

def _core_step():
    flags = ['-Copt-level=3', '--edition=2024', '--cap-lints=allow']
    core = _rustc('rlib', '.gpu/rustc/lib/rustlib/src/rust/library/core/src/lib.rs')
    builtins = '#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n'
    return step('rust-core', "Rust's core library", 'nvptx64', 'rlib', [list(core) + list(flags) + ['--crate-name=core'], _rustc('rlib', 'compiler_builtins.rs') + flags], _LIBRARIES, _TOOLS, files={'compiler_builtins.rs': builtins}, env=_ENV)

def _to_ptx(job, unit, virtual):
    settings, core = (job['settings'], _core_step())
    level = {'none': '1', 'size': 's', 'speed': '3'}[settings['optimization']]
    command = list(_rustc('staticlib', unit['source'])) + ['--edition=2021', '--crate-name=kernels']
    command += ['-Ctarget-cpu=' + virtual.replace('compute_', 'sm_'), '-Copt-level=' + level]
    command += ['-Dwarnings'] if settings['warnings_as_errors'] else []
    command += ['-Clto=fat', '--emit=asm=unit.ptx,link=unit.a']
    inputs, outputs = ({name: output(core, name) for name in _LIBRARIES}, ['unit.ptx'])
    made = unit_step(job, unit, virtual, 'ptx', [command], outputs, _TOOLS, reads=True, inputs=inputs, env=_ENV)
    return ([core, made], {'ptx': output(made, 'unit.ptx')})
RUSTC = compiler('rustc', ['.rs'], lambda job, unit: images_from_ptx(job, unit, _to_ptx), takes=['max_registers', 'optimization'], marker='#!\\[\\s*no_std\\s*\\]')
