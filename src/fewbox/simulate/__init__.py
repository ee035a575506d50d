"""Simulated scans of rooms, table tops, halls, streets, yards and woods, with a box on every object."""

from fewbox.simulate.catalogue import kind_names
from fewbox.simulate.forms import HELD_OUT_KINDS, NAMED_KINDS, OUTDOOR_HELD_OUT_KINDS, VAGUE_KINDS
from fewbox.simulate.scenes import simulate_scene
from fewbox.simulate.settings import OUTDOOR_SENSORS, OUTDOOR_SETTINGS, SimulationSettings

__all__ = [
    "HELD_OUT_KINDS",
    "NAMED_KINDS",
    "OUTDOOR_HELD_OUT_KINDS",
    "OUTDOOR_SENSORS",
    "OUTDOOR_SETTINGS",
    "VAGUE_KINDS",
    "SimulationSettings",
    "kind_names",
    "simulate_scene",
]
