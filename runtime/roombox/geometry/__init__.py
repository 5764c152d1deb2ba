"""Cameras and their files, lenses, poses, and what a camera sees of a box."""
