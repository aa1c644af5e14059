"""The synthetic archive of the default run."""
