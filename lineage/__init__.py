"""What depends on what: definitions, SQL analysis, the graph, builds, metrics and impact."""
