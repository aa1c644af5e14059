"""From a member's checked values to its cache file."""
