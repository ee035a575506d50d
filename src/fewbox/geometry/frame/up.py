"""A scan's up direction: the network's score of each candidate, times a prior on how scans are saved."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fewbox.errors import ArgumentError, FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame.axes import structural_axes
from fewbox.geometry.frame.network import Prediction, predict
from fewbox.geometry.frame.patches import Patches
from fewbox.geometry.scan import Scan, as_array

NAMES = ("z", "y", "x", "-z", "-y", "-x")
DIRECTIONS = np.concatenate([np.eye(3)[::-1], -np.eye(3)[::-1]])
AXES = dict(zip(NAMES, DIRECTIONS, strict=True))
# The prior, in the order of NAMES, that up is that axis, and that it leans from that axis.
_PRIOR = np.array([1, 0.2, 0.004, 0.004, 0.02, 0.004])
_LEANING_PRIOR = np.array([0.02, 0.02, 0, 0, 0.025, 0])
_LEAN = np.radians([30, 30, 30, 30, 45, 30])
_PRIOR_FLOOR = 3e-4
_SLOPE = np.radians(25)  # of steep ground

# Levelled depth frames lean by up to 3 degrees, and their labels with them. The stricter limit is for a clean
# table top, whose normal is precise, and for a y-down scan, which is a raw camera frame.
_LEVEL, _STRICTLY_LEVEL = np.radians(5), np.radians(2)
_SAME_WAY = np.cos(np.radians(30))
_SURE, _SURE_OF_Z = 0.9, 0.3  # the posterior needed; less for z, which nearly every scan has


class Up(NamedTuple):
    direction: np.ndarray  # (3,) in the scan
    name: str  # the axis that was given, or else the nearest
    reason: str
    width_logits: np.ndarray | None = None  # the network's prediction of the scan's width
    outdoors: float = 0.0  # and the chance that it was made outdoors


def up_option(up: Any) -> str:
    """As `--up` would give it: a name stays, and a vector becomes "x,y,z"."""
    if isinstance(up, str):
        return up
    option = ",".join(map(str, as_array(up, "up").astype(float).ravel().tolist()))
    direction_of(f"{option}," if "," not in option else option)
    return option


def direction_of(up: str, where: str = "") -> np.ndarray | None:
    """The (3,) unit vector that "x,y,z" states. None for a name."""
    if "," not in up:
        return None
    with suppress(ValueError):
        vector = np.array(up.strip("[]()").split(","), float)
        if len(vector) == 3 and 0 < (length := np.hypot.reduce(vector)) < np.inf:
            return vector / length
    raise ArgumentError(f"{where}a vector for up has three finite numbers, not all 0; {up[:60]} has not")


def nearest_axis(direction: np.ndarray) -> str:
    return NAMES[(DIRECTIONS @ direction).argmax()]


def default_up(scan: Scan, given: str) -> Up:
    """For a scan whose geometry gives no evidence."""
    if (direction := direction_of(given)) is not None:
        return Up(direction, nearest_axis(direction), "given as a vector")
    if given != "auto":
        return Up(AXES[given], given, "given")
    name = scan.up or "z"
    return Up(AXES[name], name, "stated by the format" if scan.up else "no sign of another")


def find_up(scan: Scan, patches: Patches, given: str, boxes: Boxes | None) -> Up:
    """`given` is a name, which the result may lean from, a direction, which it keeps, or "auto"."""
    default = default_up(scan, given)
    if direction_of(given) is not None:
        prediction = predict(patches, default.direction[None])
        return default._replace(width_logits=prediction.widths[0], outdoors=prediction.outdoor_probability[0])
    camera = _camera_up(patches.points)
    ups, posterior = candidates(patches, default.direction)
    prediction = predict(patches, ups)
    log_odds, outdoors = prediction.upright, prediction.outdoor_probability
    nearness = ups @ default.direction
    if given == "auto" and _is_featureless(patches, ups, prediction):
        best = int(nearness.argmax())
        return default._replace(width_logits=prediction.widths[best], outdoors=outdoors[best])

    clean = _clean_shares(patches, ups)
    # The network may take the face of a large carton for the floor. Walls seldom fill a scan so cleanly.
    posterior *= np.exp(log_odds - log_odds.max()) * np.where(clean > 0.7, 8, 1)
    if given == "auto":
        posterior *= _prior(ups, camera, outdoors) * _stated_evidence(ups, scan, boxes)
        if patches.is_on_map(DIRECTIONS[0]):
            posterior[ups[:, 2] > _SAME_WAY] *= 30
        best = _likeliest(scan, ups, posterior)
        name = nearest_axis(ups[best])
        if camera * ups[best, 1] > 0.1:  # however steeply it looks down
            name = "y" if camera > 0 else "-y"
    else:
        reach = np.radians(80 if camera and default.direction[1] == camera else 45)
        best = int(
            (posterior * np.where(nearness > np.cos(_LEVEL), 1, 0.03) * (nearness > np.cos(reach))).argmax()
        )
        name = given
    axis = AXES[name]
    level = ups[best] @ axis > np.cos(_STRICTLY_LEVEL if name == "-y" or clean[best] > 0.5 else _LEVEL)
    reason = default.reason if name in (given, scan.up) else "from the floor and walls"
    return Up(axis if level else ups[best], name, reason, prediction.widths[best], outdoors[best])


def candidates(patches: Patches, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(C, 3) directions that might be up, one of them level with `expected`, and their (C,) weights."""
    axes = structural_axes(patches, np.array([expected, DIRECTIONS[0 if expected[1] else 1]]))
    ups = np.concatenate([axes, -axes])
    miss = np.arccos(min(1, (ups @ expected).max()))
    if miss < _LEVEL:
        return ups, np.ones(len(ups))
    # The surfaces of a level scan may seem to lean a little, but seldom much.
    weight = np.interp(np.degrees(miss), [7, 12], [1, 0.01])
    return np.vstack([ups, expected]), np.append(np.ones(len(ups)), weight)


def _likeliest(scan: Scan, ups: np.ndarray, posterior: np.ndarray) -> int:
    """The index of the direction to take. Those that differ only by a lean pool their probability."""
    posterior = posterior / posterior.sum()
    best = int(posterior.argmax())
    alike = ups @ ups[best] > _SAME_WAY
    if posterior[alike].sum() >= _SURE:
        return best
    near_z = ups[:, 2] > _SAME_WAY
    if posterior[near_z].sum() >= _SURE_OF_Z:
        return int((posterior * near_z).argmax())
    names = {nearest_axis(ups[which]): None for which in (best, (posterior * ~alike).argmax())}
    raise FewboxError(f"{scan.name}: cannot tell which way is up (perhaps {' or '.join(names)}); give --up")


def _prior(ups: np.ndarray, camera: int, outdoors: np.ndarray) -> np.ndarray:
    """(C,) how often scans are saved with each direction up, relative to +z."""
    angles = np.arccos((ups @ DIRECTIONS.T).clip(-1, 1))
    level = np.maximum(angles < _LEVEL, outdoors[:, None] * np.exp(-((angles / _SLOPE) ** 4)))
    prior = level @ _PRIOR + np.exp(-((angles / _LEAN) ** 2)) @ _LEANING_PRIOR + _PRIOR_FLOOR
    if not camera:
        return prior
    # Cameras are held with little roll, and look ahead or down, but seldom straight down.
    pitch = np.degrees(np.arctan2(camera * ups[:, 2], camera * ups[:, 1]))
    held = np.interp(pitch, [-50, -25, 60, 80, 95, 100], [0, 1, 1, 0.1, 0.1, 0])
    # A levelled y-up frame may face either way along z, so the view says little against it.
    return np.where(angles[:, 1] < _LEVEL, 1, 0.05) * prior + held * np.exp(-((ups[:, 0] / 0.3) ** 2))


def _stated_evidence(ups: np.ndarray, scan: Scan, boxes: Boxes | None) -> np.ndarray:
    """(C,) factors from the format and the labels. Neither is proof: writers ignore the one, and labelling
    tools take z for up whatever they are shown."""
    evidence = np.ones(len(ups))
    if scan.up:
        evidence[ups @ AXES[scan.up] > np.cos(_LEVEL)] *= 30
    if boxes is not None and len(boxes):
        cosines = np.abs(ups @ boxes.axes) > np.cos(2 * _LEVEL)  # (boxes, C, 3)
        evidence *= 1 + 9 * cosines.any(2).mean(0)
        heights = ups @ boxes.axes[:, :, 2].T > np.cos(2 * _LEVEL)
        evidence *= 1 + (1 if boxes.rotation is None else 9) * heights.mean(1)
    return evidence


def _camera_up(points: np.ndarray) -> int:
    """The sign of y in up for a view from the origin: -1 along +z, 1 along -z. 0 for any other scan."""
    x, y, z = points[:2048].T
    facing = 1 if z[:64].sum() > 0 else -1
    depth = facing * z
    seen = (np.abs(x) < 2 * depth) & (np.abs(y) < 2 * depth)
    if seen.sum() < 0.99 * np.count_nonzero(depth) or seen.sum() < 64:  # cameras put failed pixels at 0
        return 0
    depth = depth[seen]
    across, down = x[seen] / depth, y[seen] / depth
    if not (across.min() < -0.15 and across.max() > 0.15 and np.ptp(down) > 0.2):
        return 0
    # One view has one surface in each direction.
    pixels = ((across + 2) * 40).astype(np.int16) * np.int16(160) + ((down + 2) * 40).astype(np.int16)
    order = pixels.argsort(kind="stable")
    steps = np.abs(np.diff(np.log(depth[order])))[np.diff(pixels[order]) == 0]
    return -facing if (steps < 0.08).sum() >= 0.8 * len(steps) else 0


def _is_featureless(patches: Patches, ups: np.ndarray, prediction: Prediction) -> bool:
    """A bare plane or a shapeless cloud, in which there is nothing to find whichever way is up."""
    best = prediction.upright.argmax()
    # Open country is nearly as flat, and a forest as shapeless, but they look wrong any other way up.
    second = prediction.upright[ups @ ups[best] < 0.5].max()
    if prediction.outdoors[best] > 2 and prediction.upright[best] > second + 4:
        return False
    thickness = np.ptp(ups @ patches.centers, axis=1).min()
    return bool(thickness < 0.01 or (patches.roughness < 0.3).sum() < 0.1 * len(patches.roughness))


def _clean_shares(patches: Patches, ups: np.ndarray) -> np.ndarray:
    """(C,) how much of the scan is level and very flat, if each direction were up."""
    clean = (np.abs(ups @ patches.normals) > np.cos(_LEVEL)) & (patches.roughness < 0.015)
    return clean.sum(1) / clean.shape[1]
