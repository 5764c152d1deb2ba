"""From one frame to what the network sees in it: checked inputs, the solved view, maps and surfaces."""
