from archives import home  # noqa: F401
