"""Sets a rendered report on pages, with no browser."""
