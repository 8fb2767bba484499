"""The steps of the loop as plain objects, shared by live runs, replay, simulation and reanalysis."""
