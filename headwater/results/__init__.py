"""The typed answers that Workspace gives, the same through every interface."""
