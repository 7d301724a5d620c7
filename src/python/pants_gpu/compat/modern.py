"""Where Pants 2.30 and later keep the names that the plugin takes from `compat`."""

from collections.abc import Awaitable, Callable
from typing import Any, ParamSpec, TypeVar

from pants.core.environments.rules import EnvironmentNameRequest, resolve_environment_name
from pants.core.environments.target_types import EnvironmentField
from pants.core.goals.test import ShowOutput, TestResult
from pants.core.util_rules.env_vars import environment_vars_subset
from pants.engine.addresses import Address
from pants.engine.environment import EnvironmentName
from pants.engine.fs import Snapshot
from pants.engine.internals import native_engine
from pants.engine.internals.graph import (
    determine_explicitly_provided_dependencies,
    hydrate_sources,
    resolve_dependencies,
    resolve_source_paths,
    transitive_targets,
)
from pants.engine.internals.native_engine import ProcessExecutionEnvironment
from pants.engine.internals.selectors import concurrently
from pants.engine.intrinsics import (
    add_prefix,
    digest_to_snapshot,
    execute_process,
    path_globs_to_digest,
    remove_prefix,
)
from pants.engine.platform import Platform
from pants.engine.process import FallibleProcessResult
from pants.engine.rules import goal_rule, implicitly, rule
from pants.engine.target import ExplicitlyProvidedDependenciesRequest
from pants.source.source_root import get_optional_source_root

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _unrecorded(intrinsic: Callable[_P, Awaitable[_T]]) -> Callable[_P, Awaitable[_T]]:
    """Pants's own wrappers are rules, so the daemon would keep every file that they read."""

    async def call(*arguments: _P.args, **named: _P.kwargs) -> _T:
        return await intrinsic(*arguments, **named)

    return call


create_digest = _unrecorded(native_engine.create_digest)
execute_process_in = _unrecorded(native_engine.execute_process)
get_digest_contents = _unrecorded(native_engine.get_digest_contents)
get_digest_entries = _unrecorded(native_engine.get_digest_entries)
merge_digests = _unrecorded(native_engine.merge_digests)


def in_environment(called: Any, output: type, request_type: type) -> Callable[..., Any]:
    async def call(request: Any, environment: EnvironmentName) -> Any:
        return await called(**implicitly({request: request_type, environment: EnvironmentName}))

    return call


def result_of_test(
    result: FallibleProcessResult, address: Address, shown: ShowOutput, report: Snapshot
) -> TestResult:
    return TestResult.from_fallible_process_result((result,), address, shown, xml_results=report)


def this_machine() -> ProcessExecutionEnvironment:
    return ProcessExecutionEnvironment(
        environment_name=None,
        platform=Platform.create_for_localhost().value,
        docker_image=None,
        remote_execution=False,
        remote_execution_extra_platform_properties=[],
        execute_in_workspace=False,
        keep_sandboxes="never",
    )


__all__ = [
    "EnvironmentField",
    "EnvironmentNameRequest",
    "ExplicitlyProvidedDependenciesRequest",
    "ProcessExecutionEnvironment",
    "add_prefix",
    "concurrently",
    "create_digest",
    "determine_explicitly_provided_dependencies",
    "digest_to_snapshot",
    "environment_vars_subset",
    "execute_process",
    "execute_process_in",
    "get_digest_contents",
    "get_digest_entries",
    "get_optional_source_root",
    "goal_rule",
    "hydrate_sources",
    "implicitly",
    "in_environment",
    "merge_digests",
    "path_globs_to_digest",
    "remove_prefix",
    "resolve_dependencies",
    "resolve_environment_name",
    "resolve_source_paths",
    "result_of_test",
    "rule",
    "this_machine",
    "transitive_targets",
]
