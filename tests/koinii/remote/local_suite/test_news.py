from tests.koinii.conversation.test_news import *  # noqa: F403
