"""What the device links of all platforms share. Which program links is a platform's business."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pants_gpu.plan.model import (
    Artifact,
    Evidence,
    Image,
    Step,
    Unit,
    Work,
    evidence,
    host_object,
    image,
    merged,
    output,
    source_of,
    work,
)
from pants_gpu.plan.names import unique


def archive_inputs(archives: Sequence[Unit]) -> dict[str, Artifact]:
    return {f"{index}.a": source_of(each) for index, each in enumerate(archives)}


def linked_images(
    name: str,
    compiled: Work,
    archives: Sequence[Unit],
    link: Callable[[str, list[Image]], tuple[list[Step], Artifact, Artifact]],
) -> Work:
    """One image for each architecture, from the relocatable ones.

    `link` gives the steps, the linked code, and the text that tells what each kernel uses.
    """
    works = [work(compiled["steps"], objects=compiled["objects"])]
    for arch in unique([each["arch"] for each in compiled["relocatable"]]):
        steps, code, usage = link(arch, [i for i in compiled["relocatable"] if i["arch"] == arch])
        file = f"{name}.{arch.replace(':', '_')}.{code['file'].split('.')[-1]}"
        checked = {"cubin": code} if file.endswith(".cubin") else {}
        found: list[Evidence] = [
            {**each, "files": {**each["files"], "usage": usage, **checked}}
            for each in compiled["evidence"]
            if each["arch"] == arch
        ]
        found += [
            evidence(
                each["source"],
                arch,
                "archive",
                {"archive": source_of(each), "usage": usage, **checked},
            )
            for each in archives
        ]
        works.append(work(steps, images=[image("", arch, file, code)], evidence=found))
    return merged(works)


def with_object(compiled: Work, made: Step) -> Work:
    """Adds a step whose unit.o is of no source."""
    return merged([compiled, work([made], objects=[host_object("", output(made, "unit.o"))])])
