"""The pieces of HTML that results show in Jupyter. Each escapes its text, which may be the user's."""

from collections.abc import Mapping
from html import escape

import pandas as pd

_LEFT = 'style="text-align:left"'


def paragraph(text: str) -> str:
    """Return `text` as a paragraph."""
    return f"<p>{escape(text, quote=False)}</p>"


def heading(name: str, text: str) -> str:
    """Return a paragraph that starts with the result's name in bold."""
    return f"<p><strong>{escape(name, quote=False)}</strong>: {escape(text, quote=False)}</p>"


def facts_table(facts: Mapping[str, str]) -> str:
    """Return a table with a row for each label and its text."""
    rows = [
        f"<tr><th {_LEFT}>{escape(label, quote=False)}</th><td {_LEFT}>{escape(text, quote=False)}</td></tr>"
        for label, text in facts.items()
    ]
    return f"<table>{''.join(rows)}</table>"


def frame_table(frame: pd.DataFrame, *, shares: bool = False) -> str:
    """Return a table whose cells are not cut short. With `shares`, its floats show as percentages."""
    float_format = "{:.0%}".format if shares else None
    with pd.option_context("display.max_colwidth", None):
        return frame.to_html(float_format=float_format, na_rep="")


def next_steps(purpose_by_call: Mapping[str, str]) -> str:
    """Return a list of the calls that a user may want to make next, each with its purpose."""
    entries = [
        f"<li><code>{escape(call, quote=False)}</code> {escape(purpose, quote=False)}</li>"
        for call, purpose in purpose_by_call.items()
    ]
    return f"<p>What to call next:</p><ul>{''.join(entries)}</ul>"
