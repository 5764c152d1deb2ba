"""How the camera moves: by tracked points, by the host's poses, and by a place that is found again."""
