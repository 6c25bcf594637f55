"""The features of each action, worked out from the tensor for `ActionFeatureNetwork`."""
