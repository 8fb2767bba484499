"""The virtual tank: a school, and the camera and projector optics around it."""
