"""A model's fields with what uses each, and the form that makes or edits it."""

from __future__ import annotations

import streamlit as st

from headwater import HeadwaterError, Workspace
from headwater.results.usages import ModelLineage
from headwater.ui.actions import refusal_shown
from headwater.ui.lineage.items import linked_row
from headwater.ui.navigation import item_link, page_link
from headwater.ui.text import plain
from headwater.ui.usages.saving import (
    Definition,
    choose,
    form_key,
    including,
    name_input,
    names_of,
    save,
    show_reach,
)

_WIDTHS = [3, 4, 2]


def model_fields(model: ModelLineage) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Over", width="content")
        item_link("dataset", model.dataset)
        if model.points_at:
            st.caption("which points at", width="content")
        for name in model.points_at:
            item_link("dataset", name)
        st.space("stretch")
        page_link("view", "New view from it", ":material/add:", new="yes", model=model.name)
    if not model.fields:
        st.info("It offers nothing yet. Choose its metrics and attributes under Edit.")
    for field in model.fields:
        about, *users = st.container(border=True).columns(_WIDTHS)
        with about.container(gap="xxsmall"):
            if field.kind == "attribute":
                st.markdown(f":material/label: {plain(field.name)}")
            else:
                item_link("metric", field.name)
            st.caption(f"**{field.kind.capitalize()}** · {plain(field.detail)}")
        used = {"chart": field.views, "report": field.reports}
        for place, (kind, items) in zip(users, used.items(), strict=True):
            with place.container(gap="xxsmall"):
                st.caption(f"{kind.capitalize()}s that use it" if items else f"No {kind} uses it")
                linked_row(items)


def model_form(ws: Workspace, current: Definition) -> None:
    """`current` has only its kind, for a new one."""
    key = form_key(current)
    form, beside = st.columns([3, 2], gap="large")
    with form:
        name = name_input(current)
        dataset = choose("Dataset", names_of(ws, "dataset"), current.get("dataset"), key=f"{key}-d")
        had = current.get("metrics", [])
        metrics = st.multiselect(
            "Metrics", including(names_of(ws, "metric"), *had), had, key=f"{key}-metrics"
        )
        fields = []
        if dataset:
            with refusal_shown():
                fields = [field.name for field in ws.metrics.fields(dataset=dataset).fields]
        had = current.get("attributes", []) if dataset == current.get("dataset") else []
        attributes = st.multiselect(
            "Attributes",
            including(fields, *had),
            had,
            help="The columns that a chart may be grouped or filtered by.",
            key=f"{key}-{dataset}-attributes",
        )
        about = st.text_input("Description", current.get("description", ""), key=f"{key}-about")
    with beside:
        if "name" in current:
            _dropped(ws, current["name"], {*metrics, *attributes})
        show_reach(ws, current)
    with form, refusal_shown():
        if st.button("Save the model", type="primary"):
            if dataset is None:
                raise HeadwaterError("Choose the dataset that the model is over.")
            offered = {"dataset": dataset, "metrics": metrics, "attributes": attributes}
            save(ws, current, {"kind": "model", "name": name, "description": about} | offered)


def _dropped(ws: Workspace, name: str, kept: set[str]) -> None:
    model = ws.lineage(f"model:{name}")
    assert isinstance(model, ModelLineage)
    for field in model.fields:
        if field.name not in kept and field.views:
            st.warning(f"These charts use {plain(field.name)}.", icon=":material/warning:")
            linked_row(field.views)
