"""Data, losses, one loop, and one recipe for each network."""
