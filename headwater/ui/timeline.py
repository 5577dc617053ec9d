"""One row through the versions of its dataset, and the form that corrects it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from headwater import NotFoundError, Workspace, sentences
from headwater.numbers import spelled
from headwater.results.data import RowHistory, RowVersion
from headwater.sentences import sentence
from headwater.ui.actions import finish, refusal_shown
from headwater.ui.navigation import page_link
from headwater.ui.text import plain
from headwater.ui.words import badge

_QUIET = {"unchanged": "Unchanged", "absent": "Not in the dataset"}


def show_timeline(ws: Workspace, history: RowHistory) -> None:
    """Oldest first. A run of versions that left the row alone is one line."""
    for change, group in groupby(history.versions, lambda version: version.change):
        if change in _QUIET:
            _quiet_run(list(group))
        else:
            for version in group:
                _event(ws, history.dataset, version)


def show_values(values: dict[str, object]) -> None:
    rows = [(f":gray[{plain(column)}]", _cell(value)) for column, value in values.items()]
    st.table(rows, border="horizontal", hide_index=True, hide_header=True)


def show_origin(ws: Workspace, dataset: str, version: RowVersion, *, expanded: bool) -> None:
    """The line that gave the row its values in this version. The file is read only if asked for."""
    if version.line is None or version.from_version is None:
        return
    origin = st.expander(
        plain(f"From line {version.line:,} of {version.from_file or 'the file'}"),
        expanded,
        key=f"origin-{version.data_version}-{expanded}",
        icon=":material/description:",
        type="compact",
        on_change="rerun",
    )
    if not origin.open:
        return
    try:
        sent = ws.datasets.source_lines(dataset, version.from_version, version.line, around=0)
    except NotFoundError as error:
        origin.caption(plain(str(error)))
        return
    width = len(str(sent.line))
    lines = (f"{line:>{width}} │ {text}" for line, text in sent.frame.iter_rows())
    origin.code("\n".join(lines), language=None)


def correction_form(ws: Workspace, history: RowHistory) -> None:
    latest = history.versions[-1]
    values = {name: spelled(v) for name, v in latest.values.items() if name not in history.key}
    # A new version empties the form.
    key = f"correct-{history.record_id}-{latest.data_version}"
    with st.container(border=True):
        st.markdown("**:material/edit: Correct this row**")
        wrong = st.multiselect(
            "Which values are wrong?", list(values), key=key, placeholder="Choose columns"
        )
        if not wrong:
            return
        with st.form(f"{key}-form", border=False):
            typed = {name: _field(name, values[name], f"{key}-value-{name}") for name in wrong}
            note = st.text_input("Why? (required, kept in the history)", key=f"{key}-note")
            saved = st.form_submit_button("Save the correction", type="primary")
        if saved:
            with refusal_shown(), st.spinner("Saving, and rebuilding what depends on it…"):
                edits = {name: text for name, text in typed.items() if text != values[name]}
                finish(ws.datasets.correct(history.dataset, history.key, edits, note).summary)


def _field(name: str, value: str, key: str) -> str:
    if "\n" in value:
        return st.text_area(plain(name), value, key=key)
    return st.text_input(plain(name), value, key=key)


def _event(ws: Workspace, dataset: str, version: RowVersion) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"{badge(version.change)} **Version {version.data_version}** "
                f":gray[· as of {sentences.day(version.as_of)}]",
                width="stretch",
            )
            number = version.data_version
            page_link("dataset", "All its changes", name=dataset, version=number, tab="changes")
        st.markdown(plain(_who_and_when(version)))
        if version.note:
            st.markdown(f"> {plain(version.note)}")
        if version.changes:
            rows = [
                {"Column": plain(c.column), "Before": _cell(c.from_), "After": _cell(c.to, "**")}
                for c in version.changes
            ]
            st.table(rows, border="horizontal", hide_index=True)
        elif version.values:
            with st.expander("Its values then", icon=":material/table_rows:", type="compact"):
                show_values(version.values)
        if version.change != "removed":
            show_origin(ws, dataset, version, expanded=False)


def _quiet_run(run: Sequence[RowVersion]) -> None:
    first, last = run[0].data_version, run[-1].data_version
    span = f"version {first}" if first == last else f"versions {first} to {last}"
    with st.expander(f"{_QUIET[run[0].change]} in {span}", type="compact"):
        lines = (f"Version {version.data_version}: {_who_and_when(version)}" for version in run)
        st.caption(plain("\n".join(lines)))


def _who_and_when(version: RowVersion) -> str:
    made = sentences.made(version)
    # Only a build's sentence begins with a word of ours; a name keeps its own case.
    made = sentence(made) if version.load_mode == "build" else made
    return f"{made} on {sentences.moment(version.landed_at)}."


def _cell(value: object, emphasis: str = "") -> str:
    text = plain(spelled(value))
    return f"{emphasis}{text}{emphasis}" if text else ":gray[(empty)]"
