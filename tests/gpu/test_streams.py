"""Which stream a launch uses, and graph capture."""

import gc

from gpu import launches
from gpu.support import GpuTest, add, cupy, slow_copy, unloaded_module, vectors


class Streams(GpuTest):
    def test_the_current_stream(self):
        x, y = vectors(1, 0)
        for _ in range(2):
            with cupy.cuda.Stream(non_blocking=True) as stream:
                slow_copy(x, y)
            self.assertFalse(stream.done)
            stream.synchronize()
        self.assert_all(y, 1)

    def test_a_given_stream(self):
        stream = cupy.cuda.Stream(non_blocking=True)

        class Foreign:
            def __cuda_stream__(self):
                return 0, stream.ptr

        for given in (stream, stream, stream.ptr, Foreign()):
            slow_copy(*vectors(1, 0), stream=given)
            self.assertFalse(stream.done)
            stream.synchronize()

    def test_what_is_not_a_stream_is_refused(self):
        x, y = vectors(1, 0)
        add(x, y)
        for given in ("default", -1, x.data):
            with self.assertRaisesRegex(TypeError, "saxpy: stream needs"):
                add(x, y, stream=given)


class Graphs(GpuTest):
    def modules(self):
        return launches, unloaded_module()

    def test_cupy_capture(self):
        for module in self.modules():
            x, y = vectors(1, 0)
            with cupy.cuda.Stream(non_blocking=True) as stream:
                stream.begin_capture()
                for a in (1.0, 4.0, 6.0):
                    module.saxpy(a, x, y, 32, grid=1, block=32, shared_mem=65536)
                graph = stream.end_capture()
                self.assert_all(y, 0)
                for _ in range(3):
                    graph.launch()
                self.assert_all(y, 33)

    def test_a_graph_outlives_its_module(self):
        x, y = vectors(1, 0)
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            unloaded_module().saxpy(1.0, x, y, 32, grid=1, block=32)
            gc.collect()
            stream.end_capture().launch()
            self.assert_all(y, 1)

    def test_pytorch_capture(self):
        torch = self.need("torch")
        for x in (torch.ones(32, device="cuda"), *vectors(1)):
            for module in self.modules():
                y, graph = torch.zeros(32, device="cuda"), torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    module.saxpy(1.0, x, y, 32, grid=1, block=32)
                    y *= 2
                self.assert_all(y, 0)
                for _ in range(2):
                    graph.replay()
                self.assert_all(y, 6)
