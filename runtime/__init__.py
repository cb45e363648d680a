"""Runs charts durably."""
