"""The sentex engine: terms, the store, contexts, truth maintenance, rules and time."""
