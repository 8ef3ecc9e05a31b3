"""The percepts on which a model loses most: in words, as a chart, and as a table."""

from collections import defaultdict

from markupsafe import Markup

from review.report.blocks import Column, Figure, Table, said
from review.report.charts import Bar, Bars
from review.report.grid import AVERAGE, Setting
from review.sweep.results import Result

IN_WORDS, IN_CHART = 3, 10
LONGEST_NAME = 60  # characters, within a sentence


def costliest(setting: Setting, most: int = IN_WORDS) -> dict[str, float]:
    """Return the names with the most error, and that error for each percept scored."""
    errors: dict[str, float] = defaultdict(float)
    for result in setting.results:
        for name, error in result.measures.errors.items():
            errors[name] += error / setting.percepts
    return dict(sorted(errors.items(), key=lambda item: -item[1])[:most])


def errors_in_words(setting: Setting, who: str = "It") -> str:
    errors = {name: error for name, error in costliest(setting).items() if error}
    if not errors:
        return ""
    total = sum(each.percepts * (1 - each.measures.scores[AVERAGE]) for each in setting.results)
    names = (name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}…" for name in errors)
    return said(
        "{} lost most on {} ({:.0%} of its error).",
        who,
        Markup(", ").join(said("<b><bdi>{}</bdi></b>", name) for name in names),
        sum(errors.values()) * setting.percepts / total,
    )


def errors_chart(setting: Setting, name: str, log: str = "") -> Figure:
    """The setting's logs must be alike: a mean over others would dilute the errors of each."""
    rates = {label: 1000 * error for label, error in costliest(setting, IN_CHART).items()}
    bars = [Bar(label, rate, None, setting.colour, f"{rate:.1f}") for label, rate in rates.items()]
    return Figure(
        name,
        f"Where {setting.model} loses most{log and f' on {log}'}",
        Bars("Error in 1,000 percepts", bars),
        "A percept's error is one less the probability that it was given. Those that differ only "
        f"in their arguments share a bar{', over all logs' * (len(setting.results) > 1)}.",
    )


def summary_table(result: Result) -> Table:
    columns = [
        Column("Percept"),
        Column("Occurrences", ","),
        Column("Average probability", ".3f"),
        Column("Error", ",.1f"),
        Column("Average of last 100", ".3f"),
        Column("Zeros in last 100", ","),
    ]
    summary = result.measures.summary
    if result.measures.scores["by_kind"].keys() == {"E"}:  # the kind would say nothing
        summary = [row._replace(kind="") for row in summary if row.scope != "kind"]
    rows = [
        ((f"{row.kind} {row.percept}" if row.percept else f"All {row.kind}").strip(), *row[3:])
        for row in summary
    ]
    title = f"The top of the summary file for {result.model} on {result.file}"
    return Table(f"{result.name}-summary", title, columns, rows)
