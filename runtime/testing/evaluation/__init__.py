"""Measuring a model on labelled conversations, for `turnchart eval`. See docs/models.md."""
