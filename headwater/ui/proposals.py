"""A load that waits for approval: what it would do, and the decision."""

from __future__ import annotations

import streamlit as st

from headwater import Workspace, sentences
from headwater.results.loads import LoadPreview, ProposalInfo
from headwater.sentences import sentence
from headwater.ui.actions import confirm, finish, refusal_shown, remembered, session_memory
from headwater.ui.lineage import build_progress
from headwater.ui.navigation import drop_from_url, item_link
from headwater.ui.previews import show_effects, show_structure_changes
from headwater.ui.text import plain
from headwater.ui.words import MODES, badge


def proposal_card(ws: Workspace, proposal: ProposalInfo) -> None:
    """Open while the URL names it."""
    is_open = st.query_params.get("proposal") == proposal.id
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            sent = (
                f"{sentences.who(proposal.proposed_by)} sent {proposal.file or 'a file'} on "
                f"{sentences.moment(proposal.proposed_at)}. "
                f"{sentence(sentences.listing(proposal.changes, 3))}."
            )
            st.markdown(badge("waiting"), width="content")
            item_link("dataset", proposal.dataset)
            st.markdown(plain(sent), width="stretch")
            label = "Close" if is_open else "Review"
            st.button(label, key=f"review-{proposal.id}", on_click=_toggle, args=(proposal.id,))
        if is_open:
            _decide(ws, proposal, _preview(ws, proposal))


def _toggle(proposal: str) -> None:
    if st.query_params.pop("proposal", None) != proposal:
        st.query_params["proposal"] = proposal


def _preview(ws: Workspace, proposal: ProposalInfo) -> LoadPreview | None:
    preview = None
    with refusal_shown(), st.spinner("Working out what it would do…"):
        inputs = (proposal.id, ws.snapshot())
        preview = remembered(
            session_memory(), "proposal", inputs, lambda: ws.uploads.preview(proposal.id)
        )
    if preview:
        st.markdown("**The structure would change**")
        show_structure_changes(preview, proposal.id)
        st.markdown(f"**The rows** ({MODES[preview.mode].lower()})")
        show_effects(preview)
    return preview


def _decide(ws: Workspace, proposal: ProposalInfo, preview: LoadPreview | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason (kept with the decision)", key=f"reason-{proposal.id}")
        seen = confirm(
            "Approve and load",
            preview,
            f"approve-{proposal.id}",
            type="primary",
            disabled=preview is None,
        )
        rejected = st.button("Reject", key=f"reject-{proposal.id}")
    with refusal_shown():
        if seen:
            with build_progress() as progress:
                loaded = ws.uploads.approve(
                    proposal.id, reason or None, expect_version=seen.parent, progress=progress
                )
            drop_from_url("proposal")
            finish(loaded.summary)
        if rejected:
            ws.uploads.reject(proposal.id, reason or None)
            drop_from_url("proposal")
            finish(f"Rejected {proposal.file}. {proposal.dataset} stays as it was.")
