from tests.koinii.adjudication.test_rulings import *  # noqa: F403
