"""KIP's three languages: the grammar, the syntax tree, and the rules that need no data."""
