"""SEARCH. `index` keeps the `texts`; `keyword` and `semantic` rank; `statement` answers."""
