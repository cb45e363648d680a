"""The store on a PostgreSQL server, which many hosts can share."""

from turnchart.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
