"""Holding what charts did to their properties. `replay` and `verify` both use it."""
