from tests.koinii.temporal.test_protocol import *  # noqa: F403
