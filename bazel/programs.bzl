"""Rules for what stands on the library: tools, examples, tests and benchmarks."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":options.bzl", "COPTS")

def _define(rule, name, deps, copts = [], **kwargs):
    rule(name = name, copts = COPTS + copts, linkstatic = True, deps = deps + ["//:lanewise"], **kwargs)

def folder_library(name, deps = [], **kwargs):
    """The sources and headers of the folder `name`."""
    sources, headers = native.glob([name + "/*.cc"]), native.glob([name + "/*.h"])
    _define(cc_library, name, deps, srcs = sources, hdrs = headers, **kwargs)

def program(name, patterns, deps = [], **kwargs):
    """A program of the files that match the patterns."""
    _define(cc_binary, name, deps, srcs = native.glob(patterns, allow_empty = True), **kwargs)

def test_program(name, patterns, deps = [], **kwargs):
    """As `program`, for a test."""
    _define(cc_test, name, deps, srcs = native.glob(patterns, allow_empty = True), **kwargs)
