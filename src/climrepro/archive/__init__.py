"""Finding, reading, checking and caching raw files: the only code that opens them."""
