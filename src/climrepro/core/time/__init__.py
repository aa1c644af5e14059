"""Time steps, and means, cycles and trends over them."""
