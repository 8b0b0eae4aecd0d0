"""Settling disputes, apart from the moves that raise them.

Nothing here overwrites a claim. A ruling is one more assertion, and retracting it undoes it.
"""
