"""The companion pack's files: a workspace, and the archive of notes."""
