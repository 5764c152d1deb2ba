"""The map: keyframes, the planes that they measured, the camera's pose among them, and the room made of those."""
