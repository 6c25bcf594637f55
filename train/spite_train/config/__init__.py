"""Finding, reading and writing config files."""
