"""The companion pack at run time: its part in a turn, its files and its commands. See pack.py."""
