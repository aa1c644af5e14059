"""What the analyses share, written once: time, grids, regions, labelled fields, errors, notes and seeds."""
