"""Compiler options. cmake/CompileOptions.cmake gives the reasons."""

COPTS = [
    "-std=c++17",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-fno-fast-math",
    "-ffp-contract=off",
] + select({Label("//bazel:x86_32"): ["-msse2", "-mfpmath=sse"], "//conditions:default": []})

LIBRARY_COPTS = COPTS + [
    "-O2",
    "-fno-math-errno",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-unroll-loops",
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
    "-ffunction-sections",
    "-fdata-sections",
]

def if_with_cpuinfo(values):
    """Returns `values` if the library links cpuinfo, which --define=lanewise_with_cpuinfo=false prevents."""
    return select({Label("//bazel:with_cpuinfo"): values, "//conditions:default": []})

def if_with_pthreadpool(values):
    """Returns `values` unless --define=lanewise_with_pthreadpool=false."""
    return select({Label("//bazel:without_pthreadpool"): [], "//conditions:default": values})
