"""The files of the cold memory archive, and the cache that makes them searchable."""
