"""Versions of tables: reading files, the catalog, data files, changes and guarded SQL."""
