"""The ISAs, and how to compile for each. --define=lanewise_omit_<isa>=true leaves one out, with those built on it."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":options.bzl", "LIBRARY_COPTS")

# A full ISA has every kernel, and the others override a few. `base` is an ISA, or the CPU for the first of its line.
# cmake/Isas.cmake reads this table too, one line for each ISA.
_VECTOR_ISAS = {
    "avx2": struct(full = True, base = "x86_64", flags = ["-mavx2", "-mfma", "-mf16c"]),
    "avx512": struct(full = True, base = "avx2", flags = ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]),
    "avx512vbmi": struct(full = False, base = "avx512", flags = ["-mavx512vbmi"]),
    "neon": struct(full = True, base = "aarch64", flags = []),
    "neonfp16": struct(full = False, base = "neon", flags = ["-march=armv8.2-a+fp16"]),
    "vfpv4": struct(full = True, base = "armv7", flags = ["-mfpu=vfpv4-d16"]),
    "neonv7": struct(full = True, base = "armv7", flags = ["-mfpu=neon-vfpv4"]),
    "wasmsimd": struct(full = True, base = "wasm_simd", flags = ["-msimd128"]),
    "wasmrelaxed": struct(full = True, base = "wasm_relaxed_simd", flags = ["-msimd128", "-mrelaxed-simd"]),
}

def _if_built(isa, values):
    return select({Label("//bazel:" + isa): values, "//conditions:default": []})

# For an ISA or a CPU. cmake/Isas.cmake gives the reasons.
_GCC_FLAGS = {
    "x86_64": ["-fschedule-insns", "-fsched-pressure", "-fno-sched-interblock"],
    "neonfp16": ["-mcpu=cortex-a55+norcpc+nodotprod", "-mtune=generic"],
}

def _flags(isa):
    flags, gcc_flags = [], _GCC_FLAGS.get(isa, [])
    for _ in _VECTOR_ISAS:  # Starlark has no `while`.
        if isa in _VECTOR_ISAS:
            flags = _VECTOR_ISAS[isa].flags + flags
            isa = _VECTOR_ISAS[isa].base
            gcc_flags = _GCC_FLAGS.get(isa, []) + gcc_flags
    if isa == "aarch64":
        flags = flags + select({Label("@platforms//os:android"): ["-mtune=cortex-a55"], "//conditions:default": []})
    return flags + _if_built("gcc", gcc_flags)

def _target_definitions(isa):
    is_full = isa == "scalar" or _VECTOR_ISAS[isa].full
    return ["LW_TARGET_" + isa.upper(), "LW_ISA=" + isa, "LW_BACKEND=" + (isa if is_full else _VECTOR_ISAS[isa].base)]

def isa_conditions(name):
    """Defines, for each vector ISA, a condition of that name which holds if it is built.

    Args:
      name: a condition that never holds.
    """
    native.config_setting(name = name, define_values = {"lanewise_never_defined": "true"})
    for isa, spec in _VECTOR_ISAS.items():
        native.config_setting(name = "omit_" + isa, define_values = {"lanewise_omit_" + isa: "true"})
        native.alias(name = isa, actual = select({":omit_" + isa: name, "//conditions:default": spec.base}))

def isa_definitions():
    """Returns LW_HAVE_<ISA> for each vector ISA that is built."""
    definitions = []
    for isa in _VECTOR_ISAS:
        definitions += _if_built(isa, ["LW_HAVE_" + isa.upper()])
    return definitions

def per_isa_library(name, srcs, deps, overrides = None):
    """Compiles `srcs` once for each ISA that is built.

    Args:
      name: the library of all the objects.
      srcs: the sources.
      deps: their dependencies.
      overrides: a pattern of folders in which each extension has a subfolder of sources, to compile in place of `srcs`.
    """
    sources = {"scalar": srcs}
    for isa, spec in _VECTOR_ISAS.items():
        if spec.full or not overrides:
            sources[isa] = _if_built(isa, srcs)
        else:
            sources[isa] = _if_built(isa, native.glob(["%s/%s/*.cc" % (overrides, isa)], allow_empty = True))
    for isa, files in sources.items():
        cc_library(
            name = name + "_" + isa,
            srcs = files,
            copts = LIBRARY_COPTS + _flags(isa),
            linkstatic = True,
            local_defines = _target_definitions(isa) + isa_definitions(),
            deps = deps,
        )

    # A linker reads archives once, in order, and an ISA may refer to the one that it builds on.
    cc_library(name = name, deps = [name + "_" + isa for isa in reversed(sources.keys())])
