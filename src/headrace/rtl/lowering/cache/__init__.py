"""A direct-mapped, write-back cache, which has a copy of its tags and lines for each access that it serves at once.

An access checks its own tag, and on a miss waits until `control.py` has its line. That alone keeps results right.
Prefetches only make the misses happen earlier, and many at a time.
"""
