"""--define=lanewise_only_operators=gelu,softmax and --define=lanewise_only_types=f32,qs8, for src/core/base/trimming.h."""

def _trimming(ctx):
    defines = []
    for option, prefix in [("lanewise_only_operators", ""), ("lanewise_only_types", "lw_")]:
        names = [prefix + name for name in ctx.var.get(option, "").split(",") if name]
        if names:
            defines.append("%s=%s" % (option.upper(), ",".join(names)))
    return [CcInfo(compilation_context = cc_common.create_compilation_context(defines = depset(defines)))]

# A rule, because select() can only compare a --define with values that it knows.
trimming = rule(implementation = _trimming)
