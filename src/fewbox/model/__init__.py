"""A model: its submodels, their file, and the way from points to scored boxes."""
