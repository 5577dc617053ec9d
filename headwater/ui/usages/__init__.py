"""The parts of the pages for metrics, views, models and reports."""
