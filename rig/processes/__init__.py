"""One thin loop for each process, and the supervisor that starts and stops them."""
