"""Written by build-support/starlark.py from plan/shell.py. Edit that."""

STEP_ENV = {'LC_ALL': 'C', 'PATH': '.gpu/cuda/bin', 'PWD': '/proc/self/cwd', 'TMPDIR': '.'}
_HAS_ROOM = "{ printf %9000s '' >.gpu-room || { echo error: the disk is full >&2; false; }; }"

def quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def script(commands, outputs):
    lines = [' '.join([quote(word) for word in command]) for command in commands]
    for name in [quote(output) for output in outputs]:
        lines.append('{{ [ -f {} ] || {{ echo error: no {} was made >&2; false; }}; }}'.format(name, name))
    return ' && '.join(lines + ([_HAS_ROOM] if outputs else []))
