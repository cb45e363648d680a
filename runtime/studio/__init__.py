"""The studio's server: what its page asks of the charts, the engine and a database."""
