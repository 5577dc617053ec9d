"""What a page under AppTest says, and its widgets by their labels."""

import re

_TEXTS = ("title", "subheader", "markdown", "caption", "success", "info", "warning", "error")


def said(app):
    """The page's text as a reader sees it, less the escapes."""
    text = "\n".join(element.value for kind in _TEXTS for element in getattr(app, kind))
    return re.sub(r"\\(.)", r"\1", text.replace(":red[]", ""))


def labelled(widgets, label):
    """The last whose label begins so: the one beside a refusal, where there are two."""
    return [widget for widget in widgets if widget.label.startswith(label)][-1]


def click(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception
    assert "a fault of its own" not in said(app)
