"""Emergent constraints on climate sensitivity (Schlund et al. 2020)."""
