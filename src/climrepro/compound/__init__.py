"""Compound events and their uncertainty (Bevacqua et al. 2023)."""
