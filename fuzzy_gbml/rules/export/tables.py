"""A rule base as a table in Markdown, LaTeX or HTML."""

import html
from collections.abc import Callable

from fuzzy_gbml.escaping import for_latex, for_markdown, for_terminal
from fuzzy_gbml.rules.listing import Listing
from fuzzy_gbml.rules.printing import condition_lines, else_text, figures, introduction, notes

_N_TEXT_COLUMNS = 3


def to_markdown(rules: Listing) -> str:
    """Return the rules as a pipe table, with the notes below it."""
    alignment = [":--" if i < _N_TEXT_COLUMNS else "--:" for i in range(len(_headings(rules)))]
    rows = [_headings(rules), alignment, *_rows(rules, for_markdown, " AND ".join)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([table, *map(for_markdown, _notes(rules))]) + "\n"


def to_latex(rules: Listing) -> str:
    """Return the rules as a tabular, with the notes below it."""
    body = _rows(rules, for_latex, lambda lines: r"\raggedright " + r"\newline AND ".join(lines))
    rows = [_headings(rules), *body]
    table = [
        r"\noindent\begin{tabular}{@{}l p{0.27\linewidth} p{0.1\linewidth}"
        + " r" * (len(rows[0]) - _N_TEXT_COLUMNS)
        + "@{}}",
        r"\hline",
        *(rf"{' & '.join(row)} \\ \hline" for row in rows),
        r"\end{tabular}",
    ]
    paragraphs = (rf"\smallskip\noindent {for_latex(note)}" for note in _notes(rules))
    return "\n\n".join(["\n".join(table), *paragraphs]) + "\n"


def to_html(rules: Listing) -> str:
    """Return the rules as an HTML fragment."""
    head = _html_row("th", _headings(rules))
    body = "\n".join(_html_row("td", row) for row in _rows(rules, _for_html, "<br>AND ".join))
    paragraphs = "\n".join(f"<p>{_for_html(note)}</p>" for note in _notes(rules))
    # The classes stop notebooks from setting a name such as $x$ as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">\n'
        f"<table><thead>{head}</thead>\n<tbody>{body}</tbody></table>\n{paragraphs}\n</div>"
    )


def _notes(rules: Listing) -> list[str]:
    return [introduction(rules), *notes(rules)]


def _headings(rules: Listing) -> list[str]:
    return ["Rule", "IF", "THEN", *map(str.capitalize, figures(rules)[0])]


def _rows(
    rules: Listing, escape: Callable[[object], str], join: Callable[[list[str]], str]
) -> list[list[str]]:
    """Return the cells under `_headings`, for each rule and for the ELSE."""
    rows = [
        [
            str(number),
            join([*map(escape, condition_lines(rule, rules.columns))]),
            escape(rule.label),
        ]
        for number, rule in enumerate(rules.rules, start=1)
    ]
    rows.append(["ELSE", "", escape(else_text(rules))])
    return [
        [*row, *map(escape, cells)] for row, cells in zip(rows, figures(rules)[1:], strict=True)
    ]


def _html_row(tag: str, cells: list[str]) -> str:
    sides = ["left" if i < _N_TEXT_COLUMNS else "right" for i in range(len(cells))]
    tagged = (
        f'<{tag} style="text-align:{side};vertical-align:top;padding:0.3em 0.6em">{cell}</{tag}>'
        for side, cell in zip(sides, cells, strict=True)
    )
    return f"<tr>{''.join(tagged)}</tr>"


def _for_html(value: object) -> str:
    return html.escape(for_terminal(value))
