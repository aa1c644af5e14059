"""Horizontal grids, regridding and regions."""
