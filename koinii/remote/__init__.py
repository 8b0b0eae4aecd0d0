"""The client of `koinii serve`. `koinii.open("http://…", token=…)` is the way in.

Each method is written once, as a plan: a generator of the requests that it needs. A link carries
plans out, either blocking or as coroutines.
"""
