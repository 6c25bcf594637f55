"""A file for each subcommand, which parses, calls the library and prints."""
