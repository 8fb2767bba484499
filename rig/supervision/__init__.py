"""Starts a run's processes, watches them, and ends them in order."""
