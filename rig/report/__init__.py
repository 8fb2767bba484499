"""From a study's numbers to what a person reads: figures, sentences and one page."""
