"""Which notes a piece of conversation is about."""
