"""The studio's page: its HTML, styles and scripts, and what it is told about each chart."""
