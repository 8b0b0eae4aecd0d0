"""The elements of a Space: record sentexes, the tables that index them, reads and writes."""
