"""The HTTP service that `turnchart serve` runs. See docs/service.md."""
