"""META: one module for each family of statements, listed in `statements.STATEMENTS`."""
