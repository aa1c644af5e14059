"""Results that join the four analyses, made from their outputs alone."""
