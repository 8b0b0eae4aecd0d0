from tests.koinii.server.served import serve, server  # noqa: F401
