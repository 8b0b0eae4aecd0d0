from tests.koinii.conversation.test_reading import *  # noqa: F403
