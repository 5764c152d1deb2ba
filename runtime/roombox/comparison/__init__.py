"""Checking a converted model against its source, for both export and calibration."""
