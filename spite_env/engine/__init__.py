"""The rules as compiled functions over one record. Open to our packages; not promised to users.

Nothing here checks bounds, so every value from outside is checked before it gets this far.
"""
