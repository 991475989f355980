"""A test that is a script for the system's Python. py_test would make every user of Lanewise fetch rules_python."""

def _script_test(ctx):
    script, program = ctx.file.script, ctx.executable.program
    ctx.actions.write(ctx.outputs.executable, "#!/bin/sh\nexec python3 -B %s %s\n" % (script.short_path, program.short_path))
    return [DefaultInfo(runfiles = ctx.runfiles([script, program] + ctx.files.data))]

script_test = rule(
    implementation = _script_test,
    test = True,
    attrs = {
        "script": attr.label(allow_single_file = True),
        "program": attr.label(executable = True, cfg = "target", doc = "The script's one argument."),
        "data": attr.label_list(allow_files = True),
    },
)
