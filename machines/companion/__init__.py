"""The companion pack: five charts, a folder each, and their policy."""
