"""The room as a box with faces, and what can be done with it: ray casts, anchors and files."""
