"""Typed, numbered, time-stamped messages over ZeroMQ on loopback, and frames in shared memory."""
