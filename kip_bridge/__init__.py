"""KIP 2.0 on sentexes."""
