"""Writes the generated sections of the pages in docs/."""

from collections.abc import Iterable, Sequence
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
