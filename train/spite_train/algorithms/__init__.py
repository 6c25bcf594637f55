"""The learners. Each only learns, and leaves the rest to the runner."""
