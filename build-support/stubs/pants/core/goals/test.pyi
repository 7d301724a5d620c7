from pants.engine.addresses import Address
from pants.engine.fs import Snapshot
from pants.engine.process import FallibleProcessResult

class ShowOutput: ...

class TestResult:
    @staticmethod
    def from_fallible_process_result(
        process_results: tuple[FallibleProcessResult, ...],
        address: Address,
        output_setting: ShowOutput,
        *,
        xml_results: Snapshot | None = None,
    ) -> TestResult: ...
