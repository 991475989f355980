"""Follows the path that one instruction of the fused interpreter takes through its handler's AArch64 code."""

import re
from dataclasses import dataclass

from bench.neon_model.loops import Function, Instruction

NO_SOURCE, ANY_SOURCE = 0xFF, 0


@dataclass(frozen=True)
class Flags:
    loads: bool
    stores: bool
    is_last: bool

    def in_memory(self) -> dict[str, int]:
        """The bytes that a handler branches on. It gets its Instruction in x0 and its HandlerTable in x3."""
        return {
            "[x0, #0x4]": ANY_SOURCE if self.loads else NO_SOURCE,
            "[x0, #0x5]": ANY_SOURCE if self.stores else NO_SOURCE,
            "[x0, #0x6]": self.is_last,
            "[x3]": False,  # goes_down
        }


def as_word(register: str) -> str:
    """w8 and x8 are one register, and a flag fits either."""
    return re.sub(r"^x", "w", register)


class Machine:
    """Runs just enough of the code to know where a flag is, and what comparing it gave."""

    def __init__(self, flags: Flags) -> None:
        self.memory = flags.in_memory()
        self.registers: dict[str, int] = {}  # Those that hold a flag, by their 32-bit names.
        self.was_equal: bool | None = None

    def run(self, instruction: Instruction) -> None:
        mnemonic = instruction.mnemonic
        first, _, rest = instruction.operands.partition(", ")
        if mnemonic == "cmp" and as_word(first) in self.registers and rest.startswith("#"):
            self.was_equal = self.registers[as_word(first)] == int(rest[1:], 0)
        elif re.fullmatch(r"f?c?cm[pn]e?|tst|adds|subs|ands", mnemonic):
            self.was_equal = None
        if mnemonic == "ldrb" and rest in self.memory:
            self.registers[first] = self.memory[rest]
        elif not re.fullmatch(r"st.*|cmp|[ct]bn?z", mnemonic):
            for written in instruction.operands.split(", ")[: 2 if mnemonic == "ldp" else 1]:
                self.registers.pop(as_word(written), None)

    def takes(self, branch: Instruction) -> bool:
        if branch.mnemonic == "b":
            return True
        if branch.mnemonic in ("b.eq", "b.ne") and self.was_equal is not None:
            return self.was_equal == (branch.mnemonic == "b.eq")
        tested, *rest = branch.operands.split(", ")
        if (flag := self.registers.get(as_word(tested))) is not None:
            if branch.mnemonic in ("tbz", "tbnz"):
                flag &= 1 << int(rest[0][1:], 0)
            return (flag != 0) == branch.mnemonic.endswith("nz")
        raise ValueError(f"no flag decides `{branch.mnemonic} {branch.operands}`")


def follow(handler: Function, flags: Flags) -> list[Instruction]:
    machine = Machine(flags)
    path = [handler[min(handler)]]
    while (instruction := path[-1]).successors:
        machine.run(instruction)
        target = instruction.branch_target
        path.append(handler[target if target is not None and machine.takes(instruction) else instruction.address + 4])
    if instruction.mnemonic != ("ret" if flags.is_last else "br"):
        raise ValueError(f"the path for {flags} ends in `{instruction.mnemonic}`")
    return path


def find_path(functions: dict[str, Function], operation: str, flags: Flags) -> list[Instruction]:
    """From a handler's entry to its jump to the next one or its return, for a block that lies along a row."""
    along_or_either = r"\(lanewise::neon::Way\)[02]"
    for name, function in functions.items():
        if re.search(rf"neon::handle<[\w:]*\b{operation}, {along_or_either}>", name):
            try:
                return follow(function, flags)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
    raise ValueError(f"no handler matches {operation}")
