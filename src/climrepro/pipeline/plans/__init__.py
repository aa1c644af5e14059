"""What each analysis reads and can make. `run` and `check` follow the same plan."""
