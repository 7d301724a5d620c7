"""Times the same changes under each builder in turn, and prints medians as Markdown tables."""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from builds.builders import BUILDERS, Bare, Builder, Pants, PantsPex
from builds.measuring import CHECKOUT, free_port, timed, wait_for
from builds.scale import measure_scale
from builds.workloads import HEADERS, SHARED_HEADER, WORKLOADS, Workload

ARCHS = ["80", "86", "89", "90"]
Times = dict[str, dict[str, list[tuple[float, float]]]]


def changes(workload: Workload, salt: int) -> Iterator[tuple[str, dict[str, str], list[str]]]:
    yield "cold", workload.files(salt), ARCHS
    yield "no-op", {}, ARCHS
    yield "comment in a header", {SHARED_HEADER: f"// {salt}\n{HEADERS[SHARED_HEADER]}"}, ARCHS
    yield "edit one kernel", {"k0.cu": workload.kernel(0, salt + 1)}, ARCHS
    yield "add an architecture", {}, [*ARCHS, "87"]


def warm_up(builder: Builder) -> None:
    """Starts daemons and loads toolchains, with one source."""
    builder.write({**HEADERS, "k0.cu": builder.workload.kernel(0, 1)})
    builder.configure(ARCHS[:1])
    builder.build()


def build_checked(builder: Builder, change: str) -> None:
    said = str(builder.build())
    if change.startswith("comment") and ("(ptx)" in said or "Building" in said):
        sys.exit("A comment edit ran the compiler, or rebuilt the PEX.")


def from_remote_cache(root: Path, workload: Workload, repeats: int, times: Times) -> None:
    port = free_port()
    serve = [str(CHECKOUT / "build-support/remote-server"), "cache", str(port)]
    server = subprocess.Popen(serve, stdout=subprocess.DEVNULL)
    options = [f"--remote-store-address=grpc://127.0.0.1:{port}", "--remote-cache-read"]
    options += ["--remote-cache-write", "--session-end-tasks-timeout=600"]
    options += ["--cache-content-behavior=validate"]
    try:
        wait_for(port, server)
        for number in range(repeats + 1):
            for name, kind in {"pants": Pants, "pants-pex": PantsPex}.items():
                with closing(kind(root / f"remote-{name}-{number}", workload)) as checkout:
                    checkout.write(workload.files(2))
                    checkout.configure(ARCHS)
                    said: list[str] = []
                    command = [*options, "package", checkout.target]
                    took = timed(lambda: said.append(checkout.pants(*command)))  # noqa: B023
                if number:
                    if 'description: "Compile' in said[0]:
                        sys.exit("A compiler ran in spite of the remote cache.")
                    times["fresh checkout, remote cache"][name].append(took)
    finally:
        server.terminate()
        server.wait()


def measure(root: Path, workload: Workload, names: list[str], repeats: int) -> Times:
    times: Times = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        builders = {n: stack.enter_context(closing(BUILDERS[n](root / n, workload))) for n in names}
        plain = stack.enter_context(closing(PantsPex(root / "plain", workload, plugin=False)))
        plain.build()
        for builder in builders.values():
            warm_up(builder)
        for _ in range(repeats):
            for change, files, archs in changes(workload, random.randrange(10**9)):
                for name, builder in builders.items():
                    if change == "cold" or not isinstance(builder, Bare):
                        builder.write(files)
                        builder.configure(archs)
                        took = timed(lambda: build_checked(builder, change))  # noqa: B023
                        times[change][name].append(took)
                        print(f"{change}, {name}: {took[0]:.2f} s", file=sys.stderr)
            times["no-op"]["pants, no plugin"].append(timed(plain.build))
    return times


def table(times: Times) -> str:
    names = list(dict.fromkeys(name for row in times.values() for name in row))
    lines = [["Wall (CPU) seconds", *names], ["---"] * (len(names) + 1)]
    for change, row in times.items():
        medians = {name: tuple(map(median, zip(*samples))) for name, samples in row.items()}
        cells = ("{:.2f} ({:.1f})".format(*medians[name]) if name in row else "" for name in names)
        lines.append([change, *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--builders", nargs="+", choices=BUILDERS, default=list(BUILDERS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", nargs="+", type=int, help="instead, measure these many sources")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.scale:
            return measure_scale(Path(scratch), arguments.scale)
        for name in arguments.workloads:
            root, workload = Path(scratch, name), WORKLOADS[name]
            times = measure(root, workload, arguments.builders, arguments.repeats)
            if workload.uses_cutlass and "pants" in arguments.builders:
                from_remote_cache(root, workload, arguments.repeats, times)
            print(f"\n{name}\n\n{table(times)}", flush=True)


if __name__ == "__main__":
    main()
