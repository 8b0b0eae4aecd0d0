"""KML: one module for each statement, listed in `mutate.STATEMENTS`."""
