"""The Markdown files of an agent's workspace, which people, models and an expert console edit too."""
