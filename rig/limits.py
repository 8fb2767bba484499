"""The largest inputs that shoalrig accepts."""

MOST_FISH = 200
LONGEST_SIDE_PX = 8192
FPS_RANGE = (1.0, 1000.0)
BODY_LENGTH_RANGE_PX = (10.0, 500.0)
