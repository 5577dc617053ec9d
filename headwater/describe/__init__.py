"""Turns the ids that lineage and the store answer in into named results."""
