"""Calling rules by name on Pants 2.17, which has only `Get`.

That release reads each rule's source, follows any function annotated to return a `Get`, and looks
types up in closures. So a closure around `Get` can stand for a rule.
"""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, get_type_hints, overload

from pants.core.goals.test import ShowOutput, TestResult
from pants.core.util_rules import environments
from pants.engine import fs, rules, target
from pants.engine.addresses import Address, Addresses
from pants.engine.env_vars import EnvironmentVars, EnvironmentVarsRequest
from pants.engine.environment import EnvironmentName
from pants.engine.internals.native_engine import (
    ProcessExecutionEnvironment as ProcessExecutionEnvironment,
)
from pants.engine.internals.selectors import Get, MultiGet
from pants.engine.platform import Platform
from pants.engine.process import FallibleProcessResult, Process
from pants.source.source_root import OptionalSourceRoot, SourceRootRequest

_T = TypeVar("_T")

# This release gives every CreateDigest the same hash, so the engine compares each new one with all
# that it has seen, and a build of thousands of sources takes quadratic time.
fs.CreateDigest.__hash__ = tuple.__hash__  # type: ignore[assignment]

concurrently = MultiGet
goal_rule = rules.goal_rule
EnvironmentField = environments.EnvironmentField
EnvironmentNameRequest = environments.EnvironmentNameRequest
ExplicitlyProvidedDependenciesRequest = target.DependenciesRequest


def implicitly(*provided: dict[Any, type]) -> dict[str, Any]:
    return {"request": next(iter(provided[0]))} if provided else {}


def _by_name(output: type[_T], request_type: type) -> Callable[..., Get[_T]]:
    def call(request: Any) -> Get:  # type: ignore[type-arg]
        return Get(output, request_type, request)

    return call


@overload
def rule(function: Callable[..., Awaitable[_T]]) -> Callable[..., Get[_T]]: ...
@overload
def rule(**options: Any) -> Callable[[Callable[..., Awaitable[_T]]], Callable[..., Get[_T]]]: ...
def rule(function: Any = None, *, polymorphic: bool = False, **options: Any) -> Any:
    if function is None:
        return lambda function: rule(function, polymorphic=polymorphic, **options)  # type: ignore[call-overload]
    hints = get_type_hints(function)
    call = _by_name(hints["return"], hints[next(iter(inspect.signature(function).parameters))])
    if not polymorphic:
        # Bound before its source is read, so that a rule can call itself.
        function.__globals__[function.__name__] = call
        call.rule = rules.rule(function, **options).rule  # type: ignore[attr-defined]
    return call


def execute_process_in(process: Process, environment: ProcessExecutionEnvironment) -> Get:  # type: ignore[type-arg]
    return Get(FallibleProcessResult, {process: Process, environment: ProcessExecutionEnvironment})


def in_environment(
    called: Callable[..., Get[_T]], output: type[_T], request_type: type
) -> Callable[[Any, EnvironmentName], Get[_T]]:
    def call(request: Any, environment: EnvironmentName) -> Get:  # type: ignore[type-arg]
        return Get(output, {request: request_type, environment: EnvironmentName})

    return call


def result_of_test(
    result: FallibleProcessResult, address: Address, shown: ShowOutput, report: fs.Snapshot
) -> TestResult:
    return TestResult.from_fallible_process_result(result, address, shown, xml_results=report)


def this_machine() -> ProcessExecutionEnvironment:
    return ProcessExecutionEnvironment(
        environment_name=None,
        platform=Platform.create_for_localhost().value,
        docker_image=None,
        remote_execution=False,
        remote_execution_extra_platform_properties=[],
    )


add_prefix = _by_name(fs.Digest, fs.AddPrefix)
create_digest = _by_name(fs.Digest, fs.CreateDigest)
determine_explicitly_provided_dependencies = _by_name(
    target.ExplicitlyProvidedDependencies, target.DependenciesRequest
)
digest_to_snapshot = _by_name(fs.Snapshot, fs.Digest)
environment_vars_subset = _by_name(EnvironmentVars, EnvironmentVarsRequest)
execute_process = _by_name(FallibleProcessResult, Process)
get_digest_contents = _by_name(fs.DigestContents, fs.Digest)
get_digest_entries = _by_name(fs.DigestEntries, fs.Digest)
get_optional_source_root = _by_name(OptionalSourceRoot, SourceRootRequest)
hydrate_sources = _by_name(target.HydratedSources, target.HydrateSourcesRequest)
merge_digests = _by_name(fs.Digest, fs.MergeDigests)
path_globs_to_digest = _by_name(fs.Digest, fs.PathGlobs)
remove_prefix = _by_name(fs.Digest, fs.RemovePrefix)
resolve_dependencies = _by_name(Addresses, target.DependenciesRequest)
resolve_environment_name = _by_name(EnvironmentName, environments.EnvironmentNameRequest)
resolve_source_paths = _by_name(target.SourcesPaths, target.SourcesPathsRequest)
transitive_targets = _by_name(target.TransitiveTargets, target.TransitiveTargetsRequest)
