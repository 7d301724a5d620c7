# The project's own Python. The examples, the on-device tests and the launch benchmark are packaged,
# and have BUILD files beside them.

python_sources(
    name="plugin",
    sources=["src/python/pants_gpu/**/*.py"],
    overrides={
        "src/python/pants_gpu/helpers/__init__.py": {"dependencies": [":helpers"]},
        "src/python/pants_gpu/hip/rules.py": {"dependencies": [":hip-headers"]},
        "src/python/pants_gpu/manifest/bindings.py": {
            "dependencies": [":runtime", "//src/python/pants_gpu/manifest/wheel_tags.py:plugin"]
        },
        "src/python/pants_gpu/sources/system_headers.py": {"dependencies": [":system-headers"]},
        "src/python/pants_gpu/toolchain/locks.py": {"dependencies": [":locks"]},
    },
)
resources(name="helpers", sources=["src/python/pants_gpu/helpers/*.*", "!src/python/pants_gpu/helpers/*.py"])
resources(name="hip-headers", sources=["src/python/pants_gpu/hip/include/**/*"])
resource(name="system-headers", source="src/python/pants_gpu/sources/system_headers.txt")
resources(name="locks", sources=["src/python/pants_gpu/locks/*.toml"])

python_sources(name="runtime", sources=["src/python/pants_gpu_runtime/*.py"])

python_sources(
    name="tools",
    sources=["bazel/private/*.py", "build-support/*.py", "build-support/benchmarks/builds/*.py"],
)

# build-support/test runs these: many start Pants themselves.
python_tests(name="unit-tests", sources=["tests/unit/**/test_*.py"])
python_tests(name="integration-tests", sources=["tests/integration/test_*.py"])
python_test_utils(name="test-support", sources=["tests/*.py", "tests/*/conftest.py"])
