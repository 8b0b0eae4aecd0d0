from tests.koinii.test_speech_acts import *  # noqa: F403
from tests.koinii.test_speech_acts import _joined  # noqa: F401
