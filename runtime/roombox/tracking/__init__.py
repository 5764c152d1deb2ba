"""The steps that each frame goes through, and which room it belongs to."""
