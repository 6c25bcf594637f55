"""Compiled counting of what happened in games. It has its own folder, which keys its cache."""
