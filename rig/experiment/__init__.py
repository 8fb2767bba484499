"""The experiment file: everything that can be set about a run."""
