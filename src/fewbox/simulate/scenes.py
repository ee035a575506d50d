"""One scene from one seed: lay it out, scan it, label it."""

import math

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import change_frame
from fewbox.geometry.scene import Scene
from fewbox.simulate.catalogue import Catalogue, catalogue_for
from fewbox.simulate.labelling import label
from fewbox.simulate.layout import Layout
from fewbox.simulate.outdoors.scenes import simulate_outdoors
from fewbox.simulate.places.halls import furnish_hall
from fewbox.simulate.places.rooms import furnish_room
from fewbox.simulate.places.tabletops import set_table
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.capture import Capture, Scanner
from fewbox.simulate.settings import INDOOR_POINTS, SENSORS, SETTINGS, SimulationSettings
from fewbox.simulate.shape import rotation

_ATTEMPTS = 200
_FEWEST_POINTS = 12_000  # in a coarser picture, a pixel's neighbours say too little about its surface
_PLANS = {"room": furnish_room, "tabletop": set_table, "hall": furnish_hall}


def simulate_scene(seed: int, settings: SimulationSettings = SimulationSettings()) -> Scene:  # noqa: B008
    """The same seed and settings give the same scene. Any prefix of its points is spread over all of it."""
    rng, catalogue = Rng(f"scene {seed}"), catalogue_for(settings)
    if settings.outdoors:
        return simulate_outdoors(seed, rng, catalogue, settings)
    setting, count = _choose_setting(rng, catalogue, settings), settings.points or INDOOR_POINTS
    sensor = rng.weighted(SENSORS) if settings.sensor == "mix" else settings.sensor
    for _ in range(_ATTEMPTS):
        featured = [rng.choice(_forms_for(catalogue, kind, setting)) for kind in settings.featured]
        layout = _PLANS[setting](rng, catalogue, featured)
        capture = _scan(layout, sensor, count, settings)
        if capture is None:
            continue
        scene = _finish(f"{setting}-{sensor}-{seed}", layout, capture, count)
        if set(settings.featured) <= set(scene.boxes.labels):
            return scene
    raise FewboxError(
        f"no {sensor} scan of a {setting} showed all of {', '.join(settings.featured)}; "
        "feature fewer kinds or ask for more points"
    )


def _scan(layout: Layout, sensor: str, wanted: int, settings: SimulationSettings) -> Capture | None:
    """At least the points asked for; None if the sensor saw little, as when it faces a mirror."""
    state = layout.rng.getstate()
    fewest = max(wanted, _FEWEST_POINTS)
    aimed_at = float(fewest)
    while aimed_at < 4 * fewest:
        layout.rng.setstate(state)  # the same views again, with more pixels
        scanner = Scanner(layout, aimed_at, wander=0 if settings.featured else 0.1)
        capture = {"depth": scanner.depth, "fused": scanner.fused, "laser": scanner.laser}[sensor]()
        if len(capture.points) >= max(wanted, fewest / 2):
            return capture
        aimed_at *= 1.1 * fewest / max(len(capture.points), 1)
    return None


def _forms_for(catalogue: Catalogue, kind: str, setting: str) -> list[str]:
    return [
        form.name
        for form in catalogue.forms.values()
        if form.kind == kind and (form.place == "any" or (form.place == "small") == (setting == "tabletop"))
    ]


def _choose_setting(rng: Rng, catalogue: Catalogue, settings: SimulationSettings) -> str:
    suitable = {
        setting: share
        for setting, share in SETTINGS.items()
        if settings.setting in ("mix", setting)
        and all(_forms_for(catalogue, kind, setting) for kind in settings.featured)
    }
    if not suitable:
        where = "one setting" if settings.setting == "mix" else f"a {settings.setting}"
        raise FewboxError(
            f"cannot feature {', '.join(settings.featured)} in {where}: "
            "table tops take small things, rooms and halls large ones"
        )
    return rng.weighted(suitable)


def _finish(name: str, layout: Layout, capture: Capture, count: int) -> Scene:
    """Labels a capture and gives it the frame of a real scan: the sensor's heading, and not quite level."""
    rng, pose = layout.rng, capture.pose
    kept = rng.arrays().permutation(len(capture.points))[:count]
    points = capture.points.take(kept, axis=0)
    boxes, instance_ids = label(layout.things, points, capture.surfaces.take(kept), layout.scale)
    turn = -pose.yaw if pose else rng.choice([0, rng.heading()])
    tilt = rng.choice([0.002, 0.007, 0.018]) if pose else 0.002
    matrix = rotation(turn, rng.gauss(0, tilt), rng.gauss(0, tilt))
    origin = np.array([*pose.position[:2], 0.0]) if pose else np.zeros(3)
    yaw = (boxes.yaw + turn + math.pi) % math.tau - math.pi
    boxes = Boxes((boxes.center - origin) @ matrix.T, boxes.size, yaw, boxes.labels)
    viewpoint = matrix @ (pose.position - origin) if pose else None
    return Scene(
        name, change_frame(points, origin, matrix), boxes, instance_ids, layout.scale, viewpoint=viewpoint
    )
