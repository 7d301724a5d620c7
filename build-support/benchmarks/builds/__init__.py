"""The build benchmark. build-support/benchmark runs main.py."""
