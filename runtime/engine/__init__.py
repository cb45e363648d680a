"""One send, start to finish, on any ledger. It knows no chart by name, no clock and no file."""
