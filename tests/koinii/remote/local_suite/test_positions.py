from tests.koinii.adjudication.test_positions import *  # noqa: F403
