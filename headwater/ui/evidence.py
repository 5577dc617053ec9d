"""The button that exports a report as a signed PDF."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from headwater import Workspace
from headwater.workspace.door import At


def export_button(ws: Workspace, report_name: str, at: At, filters: Mapping[str, Any]) -> None:
    st.button("Export PDF", icon=":material/picture_as_pdf:", disabled=True)
