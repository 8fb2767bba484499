"""Which stimulus was on when: typed in a file, measured from footage, or recorded."""
