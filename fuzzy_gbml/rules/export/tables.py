"""A rule base as a table in Markdown, LaTeX or HTML."""

import html
from collections.abc import Callable
from typing import TYPE_CHECKING

from fuzzy_gbml.escaping import for_latex, for_markdown, for_terminal
from fuzzy_gbml.rules.printing import condition_lines, notes, number_text, role

if TYPE_CHECKING:
    from fuzzy_gbml.rules.rule_base import RuleBase


def to_markdown(rules: "RuleBase") -> str:
    """Return the rules as a pipe table, with the notes below it."""
    alignment = [":--"] * 3 + ["--:"] * 3
    rows = [_headings(rules), alignment, *_rows(rules, for_markdown, " AND ".join)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([table, *map(for_markdown, notes(rules))]) + "\n"


def to_latex(rules: "RuleBase") -> str:
    """Return the rules as a tabular, with the notes below it."""
    body = _rows(rules, for_latex, lambda lines: r"\raggedright " + r"\newline AND ".join(lines))
    rows = [_headings(rules), *body]
    table = [
        r"\noindent\begin{tabular}{@{}l p{0.34\linewidth} p{0.14\linewidth} r r r@{}}",
        r"\hline",
        *(rf"{' & '.join(row)} \\ \hline" for row in rows),
        r"\end{tabular}",
    ]
    paragraphs = (rf"\smallskip\noindent {for_latex(note)}" for note in notes(rules))
    return "\n\n".join(["\n".join(table), *paragraphs]) + "\n"


def to_html(rules: "RuleBase") -> str:
    """Return the rules as an HTML fragment."""
    head = _html_row("th", _headings(rules))
    body = "\n".join(_html_row("td", row) for row in _rows(rules, _for_html, "<br>AND ".join))
    paragraphs = "\n".join(f"<p>{_for_html(note)}</p>" for note in notes(rules))
    # The classes stop notebooks from setting a name such as $x$ as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">\n'
        f"<table><thead>{head}</thead>\n<tbody>{body}</tbody></table>\n{paragraphs}\n</div>"
    )


def _headings(rules: "RuleBase") -> list[str]:
    return ["Rule", "IF", "THEN", "Weight", role(rules).capitalize(), "Right"]


def _rows(
    rules: "RuleBase", escape: Callable[[object], str], join: Callable[[list[str]], str]
) -> list[list[str]]:
    """Return the cells under `_headings`, for each rule and for the ELSE."""
    rows = [
        [
            str(number),
            join([*map(escape, condition_lines(rule))]),
            escape(rule.label),
            number_text(rule.weight),
        ]
        for number, rule in enumerate(rules.rules, start=1)
    ]
    rows.append(["ELSE", "", escape(rules.else_label), ""])
    tallies = zip(rows, rules.n_decided, rules.n_right, strict=True)
    return [[*row, f"{n_decided:,}", f"{n_right:,}"] for row, n_decided, n_right in tallies]


def _html_row(tag: str, cells: list[str]) -> str:
    sides = ["left"] * 3 + ["right"] * 3
    tagged = (
        f'<{tag} style="text-align:{side};vertical-align:top;padding:0.3em 0.6em">{cell}</{tag}>'
        for side, cell in zip(sides, cells, strict=True)
    )
    return f"<tr>{''.join(tagged)}</tr>"


def _for_html(value: object) -> str:
    return html.escape(for_terminal(value))
