"""Label files: fewbox's own, and those of the common labelling tools."""

from fewbox.io.labels.files import read_label_file, read_labels, write_labels
from fewbox.io.labels.formats import FORMATS, label_format
from fewbox.io.labels.model import Labels, Spellings, label_key

__all__ = [
    "FORMATS",
    "Labels",
    "Spellings",
    "label_format",
    "label_key",
    "read_label_file",
    "read_labels",
    "write_labels",
]
