"""A report as the text of its files: the page, and each of its figures and tables."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import jinja2

from mudserver.common.errors import printable
from review.evaluation.summary import file_stem
from review.report.blocks import Block, Figure, Report, Section, Table
from review.report.charts import Poster
from review.report.tables import as_csv, as_latex, figure_as_latex, shown_rows


def report_files(
    report: Report, draw_all: Callable[[Sequence[Poster]], Mapping[str, str]]
) -> dict[str, str]:
    """Return each file by its path, PDFs aside. `draw_all` gives each poster's SVG, by name."""
    sections = _with_safe_names(report)
    blocks = [block for section in sections for block in section.blocks]
    figures = [block for block in blocks if isinstance(block, Figure)]
    tables = [block for block in blocks if isinstance(block, Table)]
    drawings = draw_all([report.headline, *(Poster(each.name, [each.drawing]) for each in figures)])
    files = {f"figures/{name}.svg": svg for name, svg in drawings.items()}
    files |= {f"figures/{figure.name}.tex": figure_as_latex(figure) for figure in figures}
    for table in tables:
        files[f"tables/{table.name}.csv"] = as_csv(table)
        files[f"tables/{table.name}.tex"] = as_latex(table)
    numbers = {each.name: f"Figure {number}" for number, each in enumerate(figures, 1)}
    numbers |= {each.name: f"Table {number}" for number, each in enumerate(tables, 1)}
    both: list[Figure | Table] = [*figures, *tables]
    index = sorted((each for each in both if each.source), key=_by_source)
    files["report.html"] = _template().render(
        report=report, sections=sections, drawings=drawings, numbers=numbers, index=index
    )
    return files


def as_svg_and_pdf(poster: Poster) -> tuple[str, bytes]:
    from review.report.drawing import draw  # only a process that draws needs matplotlib

    return draw(poster)


def _by_source(block: Figure | Table) -> str:
    """Sort Figure 9 before Figure 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(4), block.source)


def _with_safe_names(report: Report) -> list[Section]:
    """Drop empty sections, and give figures and tables distinct names that suit any system."""
    taken = {report.headline.name}

    def named(block: Block) -> Block:
        if not isinstance(block, Figure | Table):
            return block
        name = file_stem(block.name).lower()
        name = f"{name}-{len(taken)}" if name in taken else name
        taken.add(name)
        return replace(block, name=name)

    return [Section(title, list(map(named, blocks))) for title, blocks in report.sections if blocks]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("review.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(sort_of=lambda thing: type(thing).__name__, shown_rows=shown_rows)
    return environment.get_template("report.html")
