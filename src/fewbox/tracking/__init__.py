"""Detecting and following objects in the frames of one sensor."""
