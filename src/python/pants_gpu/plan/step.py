"""How any step is run: by /bin/sh, in a directory that holds its inputs and nothing else."""

STEP_ENV = {
    "LC_ALL": "C",
    # Tools are called by path. An unset PATH would mean the host's default one.
    "PATH": ".gpu/cuda/bin",
    # Debug information records the working directory, and compilers trust $PWD for its name.
    "PWD": "/proc/self/cwd",
    "TMPDIR": ".",
}

def quote(word):
    # type: (str) -> str
    return "'" + word.replace("'", "'\\''") + "'"

def script(commands, outputs):
    # type: (list[list[str]], list[str]) -> str
    """Joins a step's commands.

    Args:
      commands: each one's words, which are taken literally.
      outputs: the files that they must make.

    Returns:
      A shell line that stops at the first failure, and fails if an output is missing.
    """
    lines = [" ".join([quote(word) for word in command]) for command in commands]
    check = "{{ [ -f {0} ] || {{ echo error: no {0} was made >&2; false; }}; }}"
    lines += [check.format(quote(output)) for output in outputs]

    # On a full disk, ptxas and fatbinary cut their output short and report success.
    room = "{ printf %9000s '' >.gpu-room || { echo error: the disk is full >&2; false; }; }"
    return " && ".join(lines + ([room] if outputs else []))

def path_hash(path_bytes):
    # type: (list[int]) -> str
    """Tells apart the private symbols of two sources.

    Args:
      path_bytes: a source's path.

    Returns:
      Its FNV-1a hash in decimal, since Starlark has no hashlib.
    """
    value = 0xcbf29ce484222325
    for byte in path_bytes:
        value = (value ^ byte) * 0x100000001b3 % (1 << 64)
    return str(value)

def output_names(sources, keep_suffix = False):
    # type: (list[str], bool) -> dict[str, str]
    """Gives each source a distinct stem for its output files.

    Args:
      sources: paths from the repository's root.
      keep_suffix: whether a stem is the whole file name.

    Returns:
      Each path's stem: its file name, with as many directories as it takes to differ.
    """
    names = {}  # type: dict[str, str]
    pending = sources
    for depth in range(1, max([1] + [source.count("/") + 3 for source in sources])):
        groups = {}  # type: dict[str, list[str]]
        for source in pending:
            parts = source.split("/")
            stem = parts[-1].split(".")[0] or parts[-1]
            last = parts[-1] if keep_suffix or depth > len(parts) else stem
            groups.setdefault("-".join(parts[:-1][max(len(parts) - depth, 0):] + [last]), []).append(source)
        taken = {name: True for name in names.values()}
        pending = []
        for name, group in groups.items():
            if len(group) == 1 and name not in taken:
                names[group[0]] = name
            else:
                pending += group
    for index, source in enumerate(sorted(pending)):
        names[source] = source.replace("/", "-") + "-" + str(index)
    return names
