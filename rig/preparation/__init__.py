"""Before fish go in: calibrating the rig, and checking it."""
