"""The screens, one a file. app.py lists them."""
