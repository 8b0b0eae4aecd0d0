"""Who may see and say what.

`grants` keeps what each principal may do, `sight` decides which sentexes it may read, and
`restricted` is the engine as that principal finds it. No stored sentence grants anything.
"""
