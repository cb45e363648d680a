"""Charts, their events, data and rules. Pure: no I/O, no clock, no randomness."""
