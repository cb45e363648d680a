"""Checking charts and agents: traces, searches, simulated runs and measures of a model."""
