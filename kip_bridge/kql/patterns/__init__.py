"""One module for each family of patterns. Each makes a `Step` that extends solutions."""
