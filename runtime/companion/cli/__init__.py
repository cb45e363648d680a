"""The commands that the companion pack brings."""
