"""From a few labelled boxes to new submodels."""

from fewbox.teaching.recipe import Recipe
from fewbox.teaching.support import read_support_set
from fewbox.teaching.teacher import teach

__all__ = ["Recipe", "read_support_set", "teach"]
