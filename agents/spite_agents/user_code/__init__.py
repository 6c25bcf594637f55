"""Users' own code: finding it, keeping it, telling its versions apart, and who may run it."""
