"""The soak: a long, bounded mix of requests against a daemon with tight limits.

A kind of request is a function of a Client and a seeded generator. It returns what came of it, and raises
where the daemon did wrong.
"""
