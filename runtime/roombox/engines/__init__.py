"""Running the network: one small contract, and a backend for each kind of hardware."""
