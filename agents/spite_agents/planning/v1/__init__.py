"""`champion-v1` and `search-v1`, and the features of their models. Their play is frozen."""
