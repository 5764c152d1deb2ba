"""From maps to a layout: the 11 topologies, and physics-inspired optimisation (PIO) of the box behind them."""
