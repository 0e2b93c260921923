"""Ops on complex numbers, spectra and sound."""
