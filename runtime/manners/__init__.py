"""The manners pack at run time. See pack.py."""
