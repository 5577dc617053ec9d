"""Your name, the team, what is kept, and a check of all that is stored."""

import polars as pl
import streamlit as st

from headwater.ui.actions import finish, refusal_shown, show_news
from headwater.ui.lineage import deleted_items
from headwater.ui.session import workspace
from headwater.ui.tables import show_frame
from headwater.ui.text import plain

ws = workspace()
settings = ws.settings.get()
st.title("Settings", anchor=False)
show_news()
left, right = st.columns(2, gap="large")

with left:
    st.subheader("You and your files", anchor=False)
    with st.form("settings"):
        name = st.text_input("Your name", settings.user_name)
        st.caption("Recorded with what you load from now on. Past loads keep the name they had.")
        limit = st.number_input(
            "Keep original files up to (MB)", 0, None, settings.keep_originals_mb
        )
        st.caption("A kept file lets a row's page show its line exactly as it was sent.")
        if st.form_submit_button("Save", type="primary"):
            with refusal_shown():
                ws.settings.update(name, limit)
                finish("Saved your settings.")

    st.subheader("Verify", anchor=False)
    with st.container(border=True):
        st.markdown("Checks that no record, data file or kept original has been altered or lost.")
        if st.button("Verify everything", icon=":material/verified_user:"):
            with st.spinner("Reading every file…"):
                verdict = ws.verify()
            if verdict.ok:
                st.success(plain(verdict.summary), icon=":material/check_circle:")
            else:
                st.error(plain(verdict.summary), icon=":material/error:")
                show_frame(pl.DataFrame({"Problem": verdict.problems}))

with right:
    st.subheader("Members", anchor=False)
    members = [
        (member.name, member.email or "", "Administrator" if member.administrator else "Member")
        for member in ws.settings.members().members
    ]
    show_frame(pl.DataFrame(members, ["Name", "Email", "Role"], orient="row"))
    with st.form(f"member-{len(members)}"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            member_name, email = st.text_input("Name"), st.text_input("Email")
            added = st.form_submit_button("Add member")
        st.caption("To change a member's name, add their email again.")
        if added:
            with refusal_shown():
                finish(f"{ws.add_member(email, member_name).name} is a member.")

    st.subheader("Deleted items", anchor=False)
    deleted_items(ws)
