"""From saved sessions to numbers: each session refitted, and the groups of fish compared."""
