"""The keys of a training config, and reading them from YAML."""
