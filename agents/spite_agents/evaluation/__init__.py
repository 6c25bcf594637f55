"""Matches, their results and intervals, ratings and tournaments."""
