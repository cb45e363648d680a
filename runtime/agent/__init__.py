"""A complete agent: a runtime, a model and a channel. See docs/models.md."""
