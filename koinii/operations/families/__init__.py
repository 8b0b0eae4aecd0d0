"""The operations themselves, one family to a module. `koinii.operations.table` lists them."""
