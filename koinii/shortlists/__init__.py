"""Lists of the few sentexes that a read must look at: open questions, and opposed negations.

Keeping them exact would cost every move some statements, so they are brought up to date once in
each block of handles. A reader adds what has changed since, and still judges each entry itself:
a list may hold too much, but never too little.
"""
