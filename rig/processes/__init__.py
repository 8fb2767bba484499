"""One thin loop for each process, the threads that serve it, and its link to the supervisor."""
