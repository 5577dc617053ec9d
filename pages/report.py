import streamlit as st

st.title("Headwater")
