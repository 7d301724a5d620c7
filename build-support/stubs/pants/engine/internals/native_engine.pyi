from collections.abc import Sequence

class ProcessExecutionEnvironment:
    def __init__(
        self,
        *,
        environment_name: str | None,
        platform: str,
        docker_image: str | None,
        remote_execution: bool,
        remote_execution_extra_platform_properties: Sequence[tuple[str, str]],
        execute_in_workspace: bool,
        keep_sandboxes: str,
    ) -> None: ...

async def execute_process(process: object, environment: ProcessExecutionEnvironment) -> object: ...
async def create_digest(request: object, /) -> object: ...
async def get_digest_contents(request: object, /) -> object: ...
async def get_digest_entries(request: object, /) -> object: ...
async def merge_digests(request: object, /) -> object: ...
