"""Scans, boxes, and the change between the coordinates of a file and those of the model.

A `Scan` is input: unlabelled points in a file's own coordinates. A `Scene` is what training and teaching
learn from: upright points in metres, with boxes and instance ids. A `Frame` converts between the two.
"""
