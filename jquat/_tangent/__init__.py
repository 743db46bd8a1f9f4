"""Differences between rotations, and their calculus."""
