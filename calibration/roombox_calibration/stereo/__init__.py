"""Training the stereo energy, with or without true disparity."""
