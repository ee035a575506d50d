"""What to simulate."""

from dataclasses import dataclass
from pathlib import Path

from fewbox.errors import FewboxError

# The shares of "mix".
SETTINGS = {"room": 0.56, "tabletop": 0.35, "hall": 0.09}
SENSORS = {"depth": 0.84, "fused": 0.11, "laser": 0.05}
# The shares of "outdoors".
OUTDOOR_SETTINGS = {
    "street": 0.38,
    "car_park": 0.12,
    "yard": 0.18,
    "track": 0.1,
    "forest": 0.17,
    "orchard": 0.05,
}
OUTDOOR_SENSORS = ("spinning", "solid_state", "mobile", "terrestrial", "aerial")
INDOOR_POINTS, MOST_POINTS = 30_000, 2_000_000
_LIDAR_LIMITS = {
    "beam_step": (0.02, 5),
    "azimuth_step": (0.02, 5),
    "sensor_height": (0.1, 20),
    "density": (0.2, 2000),
}


@dataclass(frozen=True)
class SimulationSettings:
    points: int | None = None  # in each scene. None: 30,000 indoors; outdoors, all that the lidar returns
    setting: str = "mix"  # one of SETTINGS, or mix; one of OUTDOOR_SETTINGS, or outdoors
    sensor: str = "mix"  # one of SENSORS indoors and of OUTDOOR_SENSORS outdoors, or mix
    kinds: tuple[str, ...] | None = None  # those that may appear; None: all but the held-out ones
    featured: tuple[str, ...] = ()  # each of these has a box in every scene
    shapes: str = "all"  # all, or train or test, which have no shape in common
    meshes: str | Path | None = None  # a mesh library, or a folder to make one of
    # To imitate one lidar. None: drawn anew for each scene.
    beam_step: float | None = None  # degrees between rays, up and down: spinning, solid_state, terrestrial
    azimuth_step: float | None = None  # the same from side to side
    sensor_height: float | None = None  # metres above the ground: all but aerial
    density: float | None = None  # points a square metre: aerial on the ground, mobile on a wall 5 m away

    @property
    def outdoors(self) -> bool:
        return self.setting == "outdoors" or self.setting in OUTDOOR_SETTINGS

    def __post_init__(self) -> None:
        choices = {
            "setting": (*SETTINGS, "mix", *OUTDOOR_SETTINGS, "outdoors"),
            "sensor": (*(OUTDOOR_SENSORS if self.outdoors else SENSORS), "mix"),
            "shapes": ("all", "train", "test"),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise FewboxError(f"{name} is {getattr(self, name)!r}; choose from {', '.join(allowed)}")
        if self.points is not None and not 1 <= self.points <= MOST_POINTS:
            raise FewboxError(f"points is {self.points}; choose from 1 to {MOST_POINTS:,}")
        for name, (low, high) in _LIDAR_LIMITS.items():
            value = getattr(self, name)
            if value is not None and not self.outdoors:
                raise FewboxError(f"{name} describes an outdoor lidar, but the setting is {self.setting!r}")
            if value is not None and not low <= value <= high:
                raise FewboxError(f"{name} is {value}; choose from {low} to {high}")
        for name in ("kinds", "featured"):  # tuples, since the settings are a cache key
            names = getattr(self, name)
            if names is not None:
                object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
