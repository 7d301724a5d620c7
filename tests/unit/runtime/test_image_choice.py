"""Which image the runtime loads on each GPU and driver."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pants_gpu_runtime._images import Device, choose_cuda


def choose(archs, device, *, toolkit="13.0.88", driver=(13, 0)):
    return choose_cuda("pkg.ops", archs.split(), toolkit, Device(device, driver))


@pytest.mark.parametrize(
    ("archs", "device", "chosen"),
    [
        ("sm_90 sm_90a compute_90", "sm_90", "sm_90a"),
        ("sm_80 sm_86 sm_90", "sm_89", "sm_86"),
        ("sm_80 compute_86", "sm_86", "sm_80"),
        ("sm_80 sm_90 compute_80 compute_90", "sm_120", "compute_90"),
        ("sm_100 sm_100f sm_100a", "sm_103", "sm_100f"),
        ("compute_90 compute_90a", "sm_100", "compute_90"),
        ("sm_80 compute_80", "sm_87", "compute_80"),
    ],
)
def test_the_closest_image_is_chosen(archs, device, chosen):
    assert choose(archs, device) == chosen


@pytest.mark.parametrize(
    ("archs", "device"),
    [("sm_90a", "sm_100"), ("sm_86", "sm_80"), ("compute_90", "sm_89"), ("compute_100f", "sm_120")],
)
def test_with_no_image_the_error_says_what_to_add(archs, device):
    with pytest.raises(RuntimeError, match=f"(?s)pkg.ops.*It has {archs}.*Add {device} to"):
        choose(archs, device)


def test_ptx_newer_than_the_driver_names_both_versions():
    with pytest.raises(RuntimeError, match=r"(?s)12\.9\.86.*supports 12\.4.*Add sm_90"):
        choose("compute_80", "sm_90", toolkit="12.9.86", driver=(12, 4))


def test_a_cubin_runs_on_an_older_driver_of_its_major_release_only():
    assert choose("sm_90", "sm_90", toolkit="12.9.86", driver=(12, 4)) == "sm_90"
    with pytest.raises(RuntimeError, match=r"(?s)13\.0\.88.*supports 12\.8.*\[cuda\]\.version"):
        choose("sm_90", "sm_90", driver=(12, 8))


ARCHS = ["sm_80", "sm_86", "sm_90", "sm_90a", "sm_100f", "compute_75", "compute_90"]


@given(st.permutations(ARCHS), st.sampled_from([75, 80, 87, 89, 90, 100, 103, 120]))
def test_order_changes_nothing(archs, number):
    assert choose(" ".join(archs), f"sm_{number}") == choose(" ".join(ARCHS), f"sm_{number}")
