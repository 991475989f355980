"""Compiler options. cmake/CompileOptions.cmake gives the reasons."""

COPTS = [
    "-std=c++17",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-fno-fast-math",
    "-ffp-contract=off",
]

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
