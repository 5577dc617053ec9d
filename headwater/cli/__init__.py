"""The `headwater` command. Each command parses, calls Workspace, and prints the answer."""

from headwater.cli import app, data, lineage, structure, usages
from headwater.cli.common import main

__all__ = ["app", "data", "lineage", "main", "structure", "usages"]
