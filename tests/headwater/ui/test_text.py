import pytest

from headwater.ui.text import link, plain


def test_ordinary_sentences_need_no_escapes():
    sentence = "Ann loaded paid_orders (v3) on 2026-01-05: 1,200 rows, 4.5% more."
    assert plain(sentence) == sentence


@pytest.mark.parametrize("url", ["javascript:void(0)", "DATA:text/plain,a", "file:///a"])
def test_only_pages_web_and_email_addresses_are_linked(url):
    assert link("label", url) == "label"


def test_a_link_keeps_an_encoded_query():
    assert link("a", "/row?key=a%26b&v=2") == "[a](/row?key=a%26b&v=2)"
