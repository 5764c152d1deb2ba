"""From a network's maps to the box that explains them: physics-inspired optimisation (PIO)."""
