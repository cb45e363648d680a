"""Keeps the charts and the files of each subject's workspace in step."""

from turnchart.runtime.companion.workspace.link import WorkspaceLink

__all__ = ["WorkspaceLink"]
