"""From frame to frame: the camera's motion, a box that builds up over time, and its scale."""
