"""What is settled and checked before any process starts."""
