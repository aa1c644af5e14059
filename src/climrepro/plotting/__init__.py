"""Figures. They draw what the analyses stored and compute nothing."""
