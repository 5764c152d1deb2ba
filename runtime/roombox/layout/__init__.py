"""What a room looks like in a picture: topologies, the box behind them, layouts and their errors."""
