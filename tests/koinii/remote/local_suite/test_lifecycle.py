from tests.koinii.adjudication.test_lifecycle import *  # noqa: F403
