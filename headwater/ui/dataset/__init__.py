"""The dataset page's header and tabs."""
