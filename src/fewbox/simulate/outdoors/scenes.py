"""One outdoor scene from one seed: mount a lidar, lay out what it covers, scan it, label it."""

import math

import numpy as np

from fewbox.common.thresholds import FEWEST_POINTS
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.simulate.catalogue import Catalogue
from fewbox.simulate.labelling import boxes_of
from fewbox.simulate.layout import Thing
from fewbox.simulate.outdoors.groups import feature
from fewbox.simulate.outdoors.lots import lay_car_park, lay_track, lay_yard
from fewbox.simulate.outdoors.site import Site
from fewbox.simulate.outdoors.streets import lay_street
from fewbox.simulate.outdoors.terrain import heights
from fewbox.simulate.outdoors.woods import lay_forest, lay_orchard
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.lidars import LIDARS, Pattern
from fewbox.simulate.sensors.raycast import instance
from fewbox.simulate.sensors.returns import scan
from fewbox.simulate.settings import OUTDOOR_SENSORS, OUTDOOR_SETTINGS, SimulationSettings

_ATTEMPTS = 40
_PLANS = {
    "street": lay_street,
    "car_park": lay_car_park,
    "yard": lay_yard,
    "track": lay_track,
    "forest": lay_forest,
    "orchard": lay_orchard,
}
# The shares of "mix", in the order of OUTDOOR_SENSORS: spinning, solid_state, mobile, terrestrial, aerial.
_SENSOR_SHARES = {
    "street": (72, 11, 9, 4, 4),
    "car_park": (64, 11, 9, 6, 10),
    "yard": (52, 13, 11, 15, 9),
    "track": (80, 17, 2, 1, 0),
    "forest": (8, 2, 5, 10, 75),
    "orchard": (28, 7, 15, 10, 40),
}


def simulate_outdoors(seed: int, rng: Rng, catalogue: Catalogue, settings: SimulationSettings) -> Scene:
    setting = rng.weighted(OUTDOOR_SETTINGS) if settings.setting == "outdoors" else settings.setting
    sensor = settings.sensor
    if sensor == "mix":
        sensor = rng.choices(OUTDOOR_SENSORS, _SENSOR_SHARES[setting])[0]
    for _ in range(_ATTEMPTS):
        pattern = LIDARS[sensor](rng, setting, settings)
        site = Site(rng, catalogue, pattern)
        feature(site, [rng.choice(_forms_for(catalogue, kind)) for kind in settings.featured])
        _PLANS[setting](site)
        if not site.things:
            continue
        scene = _scan_site(f"{setting}-{sensor}-{seed}", site, pattern, settings.points)
        if len(scene.points) and set(settings.featured) <= set(scene.boxes.labels):
            return scene
    raise FewboxError(
        f"no {sensor} scan of a {setting} showed {' and '.join(settings.featured) or 'anything'}; "
        "feature fewer or larger kinds, or ask for a denser scan"
    )


def _forms_for(catalogue: Catalogue, kind: str) -> list[str]:
    names = [form.name for form in catalogue.forms.values() if form.kind == kind and form.place != "scenery"]
    if not names:
        raise FewboxError(f"cannot feature {kind}: it is scenery, which has no box")
    return names


def _scan_site(name: str, site: Site, pattern: Pattern, most_points: int | None) -> Scene:
    """Scans and labels a site. The origin moves to the ground, and a sensor in one place faces +y."""
    rng, coverage = site.rng, pattern.coverage
    matrices, positions, yaws = site.poses()
    shapes = instance([thing.shape for thing in site.things], matrices, positions)
    points, things = scan(rng, pattern, site.terrain, shapes, np.array(site.vehicles))
    covered = (np.abs(points[:, 0]) <= coverage.half_x) & (np.abs(points[:, 1]) <= coverage.half_y)
    kept = rng.arrays().permutation(np.flatnonzero(covered))[:most_points]
    points, things = points.take(kept, 0), things.take(kept)

    counts = np.bincount(things + 1, minlength=len(site.things) + 1)[1:]
    is_object = np.array([thing.kind is not None for thing in site.things])
    boxed = is_object & (counts >= FEWEST_POINTS)
    numbers = np.where(boxed, boxed.cumsum() - 1, np.where(is_object, UNKNOWN, BACKGROUND))
    instance_ids = np.append(numbers, BACKGROUND).take(things)  # a point on no thing indexes from the end

    turn = math.pi / 2 - coverage.heading if pattern.fixed else rng.heading()
    matrix = yaw_rotation(turn).T
    origin = np.array([0, 0, heights(site.terrain, np.zeros(1), np.zeros(1))[0]])
    poses = np.column_stack([(positions - origin) @ matrix, yaws + turn]).tolist()
    placed = [Thing(*site.things[i][:6], *poses[i]) for i in np.flatnonzero(boxed)]
    viewpoint = pattern.origins[0].copy() if pattern.fixed else None
    points = ((points - origin) @ matrix).astype(np.float32)
    return Scene(name, points, boxes_of(placed), instance_ids, viewpoint=viewpoint)
