"""Whether the engine keeps to the rules, and a run survives being killed."""
