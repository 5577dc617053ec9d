"""The workspace that the pages call."""

from __future__ import annotations

import os

import streamlit as st

from headwater import DEFAULT_FOLDER, Workspace


def workspace() -> Workspace:
    return _open(os.environ.get("HEADWATER_WORKSPACE") or DEFAULT_FOLDER)


@st.cache_resource(show_spinner=False)
def _open(folder: str) -> Workspace:
    return Workspace.open(folder, channel="browser")
