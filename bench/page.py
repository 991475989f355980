"""Writes the generated sections of the pages in docs/."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile, takewhile
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def replace_sections(page: Path, sections: dict[str, str]) -> None:
    """Replaces what stands between each section's two markers."""
    text = page.read_text(encoding="utf-8")
    for name, body in sections.items():
        begin, end = f"<!-- generated: {name} -->\n", f"<!-- end: {name} -->\n"
        before, _, rest = text.partition(begin)
        _, found, after = rest.partition(end)
        if not found:
            raise ValueError(f"{page} lacks the markers {begin.strip()} and {end.strip()}")
        text = f"{before}{begin}\n{body}\n\n{end}{after}"
    page.write_text(text, encoding="utf-8")


def first_table_under(page: Path, heading: str) -> list[dict[str, str]]:
    """Each row, by the names of the columns."""
    lines = page.read_text(encoding="utf-8").partition(f"\n{heading}\n")[2].splitlines()
    lines = list(takewhile(lambda line: line.startswith("|"), dropwhile(lambda line: not line.startswith("|"), lines)))
    if len(lines) < 3:
        raise ValueError(f"{page} has no table under {heading}")
    header, _, *rows = ([entry.strip() for entry in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]
