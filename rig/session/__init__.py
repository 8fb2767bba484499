"""The session folder: its format, its writer and its one reader."""
