"""Each step of a plan becomes one action, which runs in its own output directory."""

load(":plan/shell.bzl", "STEP_ENV", "quote", "script")

def step_path(file):
    """Where a step sees a source, generated or not."""
    return "external/" + file.short_path[3:] if file.short_path.startswith("../") else file.short_path

def _setup(directory, links, texts, search_dirs):
    """Shell lines that fill `directory` and enter it. Files that keep their names share an `ln`."""
    folders = {folder: [] for folder in ["."] + search_dirs if folder}
    renamed = []
    for path, file in links.items():
        folder, _, name = path.rpartition("/")
        target = "\"$root\"/" + quote(file.path)
        folders.setdefault(folder or ".", [])
        if name == file.basename:
            folders[folder or "."].append(target)
        else:
            renamed.append("ln -sfn {} ./{}".format(target, quote(path)))
    lines = ["root=$PWD", "cd " + quote(directory)]
    lines += ["mkdir -p -- " + " ".join([quote(folder) for folder in folders])] if len(folders) > 1 else []
    lines += ["ln -sf {} ./{}".format(" ".join(targets), quote(folder)) for folder, targets in folders.items() if targets]
    return lines + renamed + ["printf %s {} >{}".format(quote(text), quote(name)) for name, text in texts.items()]

def run_step(ctx, step, links, search_dirs = [], also_makes = [], speaks = False):
    """Registers a step's action.

    Args:
      ctx: the rule's.
      step: from a plan.
      links: the File to put at each path in its directory.
      search_dirs: directories that must exist there.
      also_makes: Files that its commands write elsewhere.
      speaks: whether what it prints is shown when it succeeds.

    Returns:
      Its outputs by name, with what it printed as `log`.
    """
    outputs = {
        output: ctx.actions.declare_file("_{}_steps/{}/{}".format(ctx.label.name, step["name"], output))
        for output in step["outputs"] + ["log"]
    }
    variables = dict(STEP_ENV, **step["env"])
    command = ["env", "-i"] + ["{}={}".format(*item) for item in variables.items()]
    command += ["/bin/sh", "-c", script(step["commands"], step["outputs"])]
    what = "compile " + step["source"] if step["source"] else "link"
    failure = "{} failed to {} for {}.".format(label_text(ctx.label), what, step["arch"])
    lines = ["set -e"] + _setup(outputs["log"].dirname, links, step["files"], search_dirs)
    lines.append("{} >log 2>&1 || {{ printf '%s\\n' {}; cat log; exit 1; }} >&2".format(script([command], []), quote(failure)))
    lines += ["[ ! -s log ] || cat log >&2"] if speaks else []
    ctx.actions.run_shell(
        command = "\n".join(lines),
        env = {"PATH": "/usr/bin:/bin"},
        inputs = links.values(),
        mnemonic = "Gpu" + step["stage"].title().replace(" ", ""),
        outputs = outputs.values() + also_makes,
        progress_message = "Compiling {} for {} ({})".format(step["source"] or "%{label}", step["arch"], step["stage"]),
    )
    return outputs

def label_text(label):
    return str(label) if label.repo_name else str(label).lstrip("@")

def run_plan(ctx, plan, units, tools):
    """Registers every step.

    Args:
      ctx: the rule's.
      plan: from plan/.
      units: by id, each with the `files` that it may read and its `include_dirs`.
      tools: each one's directory, by name.

    Returns:
      A function from a plan's artifact to the File.
    """
    made = {}

    def file_of(artifact):
        return made[artifact["step"]][artifact["file"]] if artifact["step"] else units[artifact["unit"]].file

    for name, step in plan["steps"].items():
        links = {mount: tools[tool] for mount, tool in step["tools"].items()}
        links.update({path: file_of(artifact) for path, artifact in step["inputs"].items()})
        search_dirs = []
        if step["reads"]:
            unit = units[step["reads"]]
            links.update({step_path(file): file for file in unit.files.to_list()})
            links.update({"gpu-instances.h": unit.instances} if unit.instances else {})
            search_dirs = unit.include_dirs.to_list()
        made[name] = run_step(ctx, step, links, search_dirs)
    return file_of
