"""The launchers set their tools up again when any pin changes."""

import shutil

from harness import CHECKOUT, output


def test_every_requirements_file_and_lock_names_the_provisioned_directory(tmp_path):
    for directory in ("3rdparty", "build-support"):
        shutil.copytree(CHECKOUT / directory, tmp_path / directory)
    # Only the name is wanted, so nothing is installed.
    (tmp_path / "build-support/provision.py").write_text("")
    script = 'support=$0; . "$support/provisioned.sh"; provision pants; echo "$provisioned"'
    pins = [*tmp_path.glob("3rdparty/python/*.txt"), *tmp_path.glob("3rdparty/locks/*")]
    names = {output("/bin/sh", "-c", script, tmp_path / "build-support")}
    for pin in pins:
        pin.write_text(pin.read_text() + "\n")
        names.add(output("/bin/sh", "-c", script, tmp_path / "build-support"))
    assert "pex.txt" in [pin.name for pin in pins] and len(names) == len(pins) + 1
