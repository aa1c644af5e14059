"""Rank evaluation of large ensembles against observations (Suarez-Gutierrez et al. 2021)."""
