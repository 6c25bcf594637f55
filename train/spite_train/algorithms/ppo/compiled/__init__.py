"""The shipped `MoveScorer`, trained without torch. The tests hold it to torch's gradients."""
