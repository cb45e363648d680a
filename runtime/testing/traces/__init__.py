"""Traces: reading, replaying and exporting them."""
