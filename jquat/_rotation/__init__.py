"""Quaternion algebra, and the other forms that a rotation can take."""
