"""Joins the steps of a CUDA library, and of those that it links, into one plan.

A plan file cannot import another, so `using` holds the others' functions by name.
"""

def _with_headers(using, settings, consumer, toolkit):
    # type: (dict, dict, dict, dict) -> dict
    headers = using["locations"](using["library_components"](settings), "include", toolkit)

    # nvcc refuses to optimise at link time what it compiles for a debugger.
    lto = consumer["lto"] and settings["rdc"] and "full" not in [consumer["debug_info"], settings["debug_info"]]
    return dict(settings, headers = headers, lto = lto, hip = consumer["hip"])

def _host_plan(using, name, parts, archives, archs, toolkit):
    # type: (dict, str, list[dict], list[str], dict, dict) -> dict
    consumer = parts[0]["settings"]
    steps = {}
    objects = []
    for index, part in enumerate(parts):
        settings = part["settings"]
        for unit in part["units"]:
            is_plain = using["is_plain"](unit["source"])
            if is_plain:
                found = using["locations"](["cuda"] + using["library_components"](settings), "include", toolkit)
                headers = using["system_headers"](dict(settings, headers = found), unit)
                step = using["plain_object_step"](settings, unit, "cuda", headers["directories"], headers["tools"])
            else:
                step = using["object_step"](settings, unit, archs["real" if settings["rdc"] else "all"], toolkit, using["host_flags"](settings))
            key = unit["name"] + ".object"
            steps[key] = step
            objects.append({"from": [key, "unit.o"], "own": index == 0, "rdc": settings["rdc"] and not is_plain, "source": unit["source"]})
    relocatable = [item for item in objects if item["rdc"]]
    if relocatable or (archives and consumer["rdc"]):
        steps["device"] = using["object_link_step"](consumer, relocatable, archives, archs["real"])
        objects.append({"from": ["device", "unit.o"], "own": False, "source": ""})
    link = using["host_link"]([part["settings"] for part in parts], archives, toolkit)
    plan = using["plan_host"](consumer, name, objects, "cuda", link)
    steps.update(plan["steps"])
    extras = {}
    for library in ["cudart_static", "cudadevrt"]:
        if "-l" + library in plan["host"].get("link_flags", []):
            steps[library] = using["runtime_archive_step"](library, toolkit)
            extras["lib{}.a".format(library)] = [library, "unit.a"]
    return dict(plan, steps = steps, extras = extras)

def _error(label, parts, archives, real):
    # type: (str, list[dict], list[str], list[dict]) -> str
    consumer = parts[0]["settings"]
    if not real and [part for part in parts if part["settings"]["rdc"]]:
        return label + " is device-linked, and its `archs` give only PTX, which cannot be linked.\nAdd a real architecture, such as sm_90."
    if consumer["output"] == "kernels":
        return "{} has {}, and links nothing.\nSet `rdc=True`.".format(label, archives[0]) if archives and not consumer["rdc"] else ""
    for source in [unit["source"] for part in parts for unit in part["units"]]:
        if source.endswith((".ptx", ".rs")):
            message = "{} has host code, which cannot launch the kernels of {}.\nMove that file to a library with `output=\"kernels\"` and no `rdc`."
            return message.format(label, source)
    return ""

def plan_cuda_library(using, label, name, parts, archs, toolkit):
    # type: (dict, str, str, list[dict], list[dict[str, str]], dict) -> dict
    """Plans whatever a target's `output` asks for.

    Args:
      using: the functions of cuda.py, cuda_link.py and host.py.
      label: the target, for messages.
      name: its name.
      parts: the `settings` and `units` of the target, then of each library that it links.
      archs: the `images` of `resolve_archs`.
      toolkit: has the `version` and the `directories`.

    Returns:
      The plan, or its `error`.
    """
    archives = [unit["source"] for part in parts for unit in part["units"] if unit["source"].endswith(".a")]
    parts = [
        {
            "settings": _with_headers(using, part["settings"], parts[0]["settings"], toolkit),
            "units": [unit for unit in part["units"] if unit["source"] not in archives],
        }
        for part in parts
    ]
    consumer = parts[0]["settings"]
    real = [arch for arch in archs if arch["arch"].startswith("sm_")]
    error = _error(label, parts, archives, real)
    if error:
        return {"error": error}
    plan = using["plan_cuda"](consumer, [], archs, toolkit)
    if consumer["output"] != "kernels":
        if archives or [part for part in parts if part["units"]]:
            plan.update(_host_plan(using, name, parts, archives, {"all": archs, "real": real}, toolkit))
        return plan
    if not consumer["rdc"]:
        return using["plan_cuda"](consumer, parts[0]["units"], archs, toolkit)
    relocatable = []  # type: list[dict]
    for part in parts:
        units = [unit for unit in part["units"] if not using["is_plain"](unit["source"])]
        planned = using["plan_cuda"](part["settings"], units, real, toolkit)
        plan["steps"].update(planned["steps"])
        relocatable += planned["images"]
    linked = using["plan_device_link"](consumer, name, relocatable, archives, toolkit)
    plan["steps"].update(linked["steps"])
    return dict(plan, images = linked["images"], parts = linked["parts"])
