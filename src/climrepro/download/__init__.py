"""Getting public inputs: the only code that uses the network."""
