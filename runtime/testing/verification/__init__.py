"""Checking charts: their hard rules on every path, and stored histories against changed code."""
