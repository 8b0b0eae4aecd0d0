"""Truth maintenance: after a write, bring every conclusion and belief up to date.

`settlement` runs the loop. `matches` finds where a rule applies, `firing` says what each match
yields, `labels` works out belief, and `grounding` finds what has lost every reason to stay.
`reviews` and `sight` say what a change calls into question; `budget` and `stratification` refuse
what would never end.
"""
