"""The parts of the upload page: what was dropped, what the user chose, the preview, the load."""
