"""Fitting roombox to one device."""
