"""Times the same changes under each builder in turn, and prints medians as Markdown tables."""

from __future__ import annotations

import argparse
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from builds.builders import BUILDERS, Bare, Builder, Pants, PantsPex
from builds.directory import from_directory
from builds.measuring import CHECKOUT, free_port, timed, wait_for
from builds.scale import measure_scale
from builds.simulation import makespan
from builds.workloads import WORKLOADS, Workload

ARCHS = ["80", "86", "89", "90"]
ANOTHER_PYTHON = "another Python"
CORES = [16, 64]
# By row and column: the wall and CPU seconds of each repeat, or just the wall's if simulated.
Times = dict[str, dict[str, list[tuple[float, ...]]]]


def changes(workload: Workload, salt: int) -> Iterator[tuple[str, dict[str, str], list[str]]]:
    files, header = workload.cold(salt), workload.header
    yield "cold", files, ARCHS
    yield "no-op", {}, ARCHS
    yield "comment in a header", {header: f"{files[header]}\n// {salt}\n"}, ARCHS
    yield "edit one kernel", workload.edit(salt), ARCHS
    yield "add an architecture", {}, [*ARCHS, "87"]
    if workload.is_extension:
        yield ANOTHER_PYTHON, {}, [*ARCHS, "87"]


def build_checked(builder: Builder, change: str) -> None:
    said = str(builder.build())
    if change.startswith("comment") and re.search(r"\((ptx|object)\)|Building", said):
        sys.exit("A comment edit ran the compiler, or rebuilt the PEX.")
    if change.startswith("edit") and "(object)" in said:
        sys.exit("An edit to a kernel's body compiled host code.")


def from_remote_cache(root: Path, workload: Workload, repeats: int, times: Times) -> None:
    """The first checkout fills the cache. Each starts Pants, with an empty store."""
    port = free_port()
    serve = [str(CHECKOUT / "build-support/remote-server"), "cache", str(port)]
    server = subprocess.Popen(serve, stdout=subprocess.DEVNULL)
    options = [f"--remote-store-address=grpc://127.0.0.1:{port}", "--remote-cache-read"]
    options += ["--remote-cache-write", "--session-end-tasks-timeout=600"]
    options += ["--cache-content-behavior=validate"]
    try:
        wait_for(port, server)
        for number in range(repeats + 1):
            with closing(Pants(root / f"remote-{number}", workload)) as checkout:
                checkout.write(workload.cold(2))
                checkout.configure(ARCHS)
                said: list[str] = []
                command = [*options, "package", checkout.target]
                took = timed(lambda: said.append(checkout.pants(*command)))  # noqa: B023
            if number and 'description: "Compile' in said[0]:
                sys.exit("A compiler ran in spite of the remote cache.")
            times[f"fresh checkout, {'warm' if number else 'empty'} cache"]["pants"].append(took)
    finally:
        server.terminate()
        server.wait()


def measure(root: Path, workload: Workload, names: list[str], repeats: int) -> Times:
    times: Times = defaultdict(lambda: defaultdict(list))
    simulated = []
    with ExitStack() as stack:
        builders = {n: stack.enter_context(closing(BUILDERS[n](root / n, workload))) for n in names}
        for builder in builders.values():
            builder.warm_up()
        for _ in range(repeats):
            for change, files, archs in changes(workload, 2 * random.randrange(10**8)):
                for name, builder in builders.items():
                    if change == "cold" or not isinstance(builder, Bare):
                        builder.write(files)
                        builder.pythons = ["3.12", "3.13"] if change == ANOTHER_PYTHON else ["3.12"]
                        builder.configure(archs)
                        took = timed(lambda: build_checked(builder, change))  # noqa: B023
                        times[change][name].append(took)
                        print(f"{change}, {name}: {took[0]:.2f} s", file=sys.stderr)
                        simulated.append((change, name, builder.steps()))
        if "pants-pex" in names:
            plain = stack.enter_context(closing(PantsPex(root / "plain", workload, plugin=False)))
            plain.build()
            times["no-op"]["pants, no plugin"] = [timed(plain.build) for _ in range(repeats)]
    # A builder takes as long around its steps as it does when it has none.
    for cores in CORES:
        for change, name, steps in filter(lambda each: each[2], simulated):
            idle = median(wall for wall, _ in times["no-op"][name])
            times[f"{change}, simulated on {cores}"][name].append((idle + makespan(steps, cores),))
    return times


def table(times: Times) -> str:
    names = list(dict.fromkeys(name for row in times.values() for name in row))
    peer = "setup.py" if "setup.py" in names else "cmake"
    lines = [["Wall (CPU) seconds", *names, f"pants / {peer}"], ["---"] * (len(names) + 2)]
    for change, row in times.items():
        medians = {name: tuple(map(median, zip(*samples))) for name, samples in row.items()}
        cells = {
            name: f"{wall:.2f}" + "".join(f" ({each:.1f})" for each in cpu)
            for name, (wall, *cpu) in medians.items()
        }
        both = "pants" in row and peer in row and change != "no-op"
        share = f"{medians['pants'][0] / medians[peer][0]:.2f}" if both else ""
        lines.append([change, *(cells.get(name, "") for name in names), share])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmark", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--builders", nargs="+", choices=BUILDERS, help="by default, all that fit")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--remote", action="store_true", help="also time fresh checkouts")
    parser.add_argument("--scale", nargs="+", type=int, help="instead, measure these many sources")
    own = parser.add_argument_group("your own sources, in place of the workloads")
    own.add_argument("--directory", type=Path, help="each directory in it is a library or program")
    own.add_argument("--sources", nargs="+", default=["**/*"], help="globs for those to compile")
    own.add_argument("--include-dirs", nargs="+", default=["."], help="relative to --directory")
    own.add_argument("--flags", type=shlex.split, default=[], help="nvcc's, as --flags='-a -b'")
    own.add_argument("--edit", default="", help="the source to edit, if not the longest")
    return parser.parse_args()


def _fitting(workload: Workload) -> list[str]:
    if workload.is_extension:
        return ["setup.py", "pants"]
    if workload.has_host_code:
        return ["cmake", "pants", "cmake-sccache"]
    return [name for name in BUILDERS if name != "setup.py"]


def main() -> None:
    given = _arguments()
    workloads = {name: WORKLOADS[name] for name in given.workloads}
    if given.directory:
        own = (given.directory, given.sources, given.include_dirs, given.flags, given.edit)
        workloads = {"directory": from_directory(*own)}
    with tempfile.TemporaryDirectory() as scratch:
        if given.scale:
            return measure_scale(Path(scratch), given.scale)
        for name, workload in workloads.items():
            root = Path(scratch, name)
            times = measure(root, workload, given.builders or _fitting(workload), given.repeats)
            if given.remote:
                from_remote_cache(root, workload, given.repeats, times)
            print(f"\n{name}\n\n{table(times)}", flush=True)


if __name__ == "__main__":
    main()
