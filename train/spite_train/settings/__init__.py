"""The keys that every run has, and what each section of a config is made of."""
