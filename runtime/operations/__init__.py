"""Looking after a database. Each function is also a command; see docs/operations.md."""

from turnchart.runtime.operations.checkup import Finding, Health, doctor
from turnchart.runtime.operations.moving import backup, copy
from turnchart.runtime.operations.needs import Need, attention
from turnchart.runtime.operations.personal import export, forget
from turnchart.runtime.operations.pruning import Pruned, prune

__all__ = ["Finding", "Health", "Need", "Pruned", "attention", "backup", "copy", "doctor", "export", "forget", "prune"]
