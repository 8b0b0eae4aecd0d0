"""Sizes past which input is refused. Each is far above real use; docs/limits.md lists them."""

MAX_TERM_LENGTH = 4_000_000
MAX_TERM_DEPTH = 100
MAX_INTEGER_DIGITS = 1_000
MAX_NAME_LENGTH = 256
MAX_CONJUNCTS = 16
MAX_SEARCH_WORDS = 64
# What one write may derive; and for each firing, the facts tried and the length concluded.
MAX_FIRINGS = 200_000
JOIN_STEPS_PER_FIRING = 10
CHARACTERS_PER_FIRING = 250
# Seconds that a caller waits for its turn at the store.
LOCK_TIMEOUT = 60.0
