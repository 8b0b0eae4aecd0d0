from tests.koinii.adjudication.test_disputes import *  # noqa: F403
