"""`verify --system`: the real turns, outbox and files, with a model that lies and a channel that drops."""
