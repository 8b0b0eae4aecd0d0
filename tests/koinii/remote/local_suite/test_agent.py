from tests.koinii.test_agent import *  # noqa: F403
