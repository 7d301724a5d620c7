"""The module extension that sets up the toolchains."""

load("//bazel/private:extension.bzl", _gpu = "gpu")

gpu = _gpu
