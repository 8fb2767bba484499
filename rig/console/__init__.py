"""The console: one local web page for watching a trial, setting up a rig, and reviewing a session."""
