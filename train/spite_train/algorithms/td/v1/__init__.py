"""Training on the first version of the value features, as it was released."""
