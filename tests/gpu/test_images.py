"""The right image runs, or the error says what to build."""

from gpu import launches, ptx_only, ready_made, specific, turing_only
from gpu.support import ONE, GpuTest, cupy


def built_for(module):
    out = cupy.zeros(2, "int32")
    module.built_for(out, **ONE)
    return out.tolist()


class Images(GpuTest):
    def test_sm_90a_is_chosen_over_sm_90(self):
        self.need_capability(90, 90)
        self.assertEqual(built_for(specific), [900, 1])

    def test_a_kernel_of_other_architectures_says_so(self):
        self.need_capability(90, 90)
        with self.assertRaisesRegex(RuntimeError, "before_hopper exists only for sm_80.*sm_90a"):
            specific.before_hopper(**ONE)

    def test_ptx_alone_is_compiled_by_the_driver(self):
        self.assertEqual(built_for(ptx_only), [800, 0])

    def test_no_image_fits(self):
        self.assertIn("It has sm_75", turing_only.library.problem())
        with self.assertRaisesRegex(RuntimeError, r"Add sm_\d+ to the target's `archs`"):
            built_for(turing_only)

    def test_ready_made_ptx(self):
        for count in (4, -4, 5, -5):
            out = cupy.zeros(1, "float32")
            ready_made.product(out, scale=1.5, count=count, **ONE)
            self.assert_all(out, 1.5 * count)

    def test_resources_are_what_the_driver_reports(self):
        self.need_capability(90, 90)
        function = launches.use_shared.cupy_function().ptr
        shared, registers = (cupy.cuda.driver.funcGetAttribute(which, function) for which in (1, 4))
        resources = launches.use_shared.resources["sm_90"]
        self.assertEqual((resources["registers"], resources["shared_bytes"]), (registers, shared))
