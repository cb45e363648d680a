"""What there is to say about a chart, as plain data."""
