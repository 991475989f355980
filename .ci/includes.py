"""Checks the #include lines of a checkout against the layers of docs/architecture.md. Usage: includes.py <root>"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

LAYERS = ["base", "simd", "math", "loops", "runtime", "engine"]
# Code in these is compiled once for each ISA, and so is that in any folder called kernels.
VECTOR_LAYERS = {"simd", "math", "loops"}
FAMILY_DOORS = {"exports.h", "kinds.h"}
API_USERS = ["examples", "include", "integrations", "tools"]


def includes_of(file: Path) -> Iterator[tuple[int, str, bool]]:
    """Yields the line, the included name, and whether it stands in an #ifdef LW_ISA block."""
    is_for_isa = False
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if re.match(r"\s*#\s*(if|el|endif)", line):
            is_for_isa = line.split()[:2] == ["#ifdef", "LW_ISA"]
        elif found := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            yield number, found[1], is_for_isa


def layer_of(path: PurePosixPath) -> str | None:
    return path.parts[2] if path.parts[1] == "core" else None


def family_of(path: PurePosixPath) -> str | None:
    return path.parts[1] if len(path.parts) > 2 and path.parts[1] != "core" else None


def is_vector_code(path: PurePosixPath) -> bool:
    return "kernels" in path.parts or layer_of(path) in VECTOR_LAYERS


def fault_within_src(source: PurePosixPath, header: PurePosixPath, is_for_isa: bool) -> str | None:
    own_layer, layer = layer_of(source), layer_of(header)
    if own_layer and not layer:
        return "core knows no family"
    if own_layer and layer and LAYERS.index(layer) > LAYERS.index(own_layer):
        return f"{layer} is above {own_layer}"
    if not layer and family_of(header) != family_of(source) and header.name not in FAMILY_DOORS:
        return "a family shows others only its exports.h and kinds.h"
    if is_vector_code(header) and not is_vector_code(source) and not (is_for_isa and source.name == "kinds.h"):
        return "only code that is compiled for each ISA may see simd, math, loops or kernels"
    return None


def faults(root: Path) -> Iterator[str]:
    uses: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    files = (file for folder in ["src", *API_USERS] for file in sorted((root / folder).rglob("*")))
    for file in (file for file in files if file.suffix in (".c", ".cc", ".h", ".hpp")):
        source = PurePosixPath(file.relative_to(root))
        for line, name, is_for_isa in includes_of(file):
            # As the compiler does, look beside the file first. Resolving sees through "..".
            found = next((path.resolve() for path in (file.parent / name, root / name) if path.is_file()), None)
            if found is None or not found.is_relative_to(root / "src"):
                continue
            header = PurePosixPath(found.relative_to(root))
            if source.parts[0] != "src":
                yield f"{source}:{line}: includes {header}, but may use only the public API"
                continue
            if fault := fault_within_src(source, header, is_for_isa):
                yield f"{source}:{line}: includes {header}, but {fault}"
            user, used = family_of(source), family_of(header)
            if user and used and user != used:
                uses.add(user, used)
    try:
        uses.prepare()
    except graphlib.CycleError as cycle:
        yield "these families include each other in a cycle: " + ", ".join(cycle.args[1])


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve())) or None)
