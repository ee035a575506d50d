"""From a folder of LAS tiles to one map layer of every object. docs/surveys.md describes it."""

from fewbox.inventory.objects import Inventory
from fewbox.inventory.run import take_inventory

__all__ = ["Inventory", "take_inventory"]
