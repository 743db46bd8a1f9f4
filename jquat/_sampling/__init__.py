"""Random rotations, and their distributions."""
