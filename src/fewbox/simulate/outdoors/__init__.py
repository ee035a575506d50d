"""Outdoor scenes: the terrain, what stands on it, and the plans of streets, lots and woods."""
