"""Checked values from NetCDF files and tables."""
