"""The `headwater` command. Each command parses, calls Workspace, and prints the answer."""

from headwater.cli import app, data, evidence, explain, lineage, structure, trace, usages
from headwater.cli.common import main

__all__ = ["app", "data", "evidence", "explain", "lineage", "main", "structure", "trace", "usages"]
