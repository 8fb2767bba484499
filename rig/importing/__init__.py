"""Other trackers' files, and the tables that people type, as sessions."""
