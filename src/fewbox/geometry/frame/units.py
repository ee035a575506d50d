"""A scan's unit: a prior on units, times how well each explains its predicted width, spacing and origin."""

from collections.abc import Sequence

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame.network import LOG_WIDTHS
from fewbox.geometry.frame.patches import Patches
from fewbox.geometry.frame.up import AXES, Up
from fewbox.geometry.scan import Scan

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
_NAMES = tuple(METRES_PER_UNIT)
_METRES = np.array(list(METRES_PER_UNIT.values()))
# The prior weight of each unit, indoors and outdoors. Feet and inches get more than their share of scans,
# since a refusal costs less than a wrong reading.
_PRIOR = np.array([[1, 0.12, 0.1, 0.4, 0.015], [1, 0.12, 0.1, 0.07, 0.006]])
# Added where a unit gives the point spacing of the support set. Outdoors, range alone changes it threefold.
_ALIKE, _ALIKE_AND_TAUGHT = np.array([[1, 3, 3, 3, 3], [1, 3, 3, 0.2, 0.5]]), 10
_SURE, _SURE_OF_METRES = 0.85, 0.35
_ROOM_IN_FEET, _WIDE_IN_CENTIMETRES = (10, 60), 4000
_NETWORK_ERROR_RATE = 0.08  # how often a scan is not of the size that its shape suggests
# The ordinary ranges, in metres.
_OBJECTS, _WIDTHS, _SPACINGS = (0.02, 5), (0.3, 400), (6e-4, 0.15)
_OUTDOOR_OBJECTS, _OUTDOOR_WIDTHS, _OUTDOOR_SPACINGS = (0.15, 40), (12, 3000), (2e-3, 2.5)
_FARTHEST_ON_MAP = 7e7  # no easting in metres or feet is larger, even with its zone's number
_SENSOR_HEIGHT = 1.6  # metres: a lidar on a car or a tripod


def default_units(scan: Scan, given: str, like: Sequence[tuple[float, float]]) -> tuple[str, str]:
    """The name of the unit and the reason for it, for a scan whose geometry gives no evidence."""
    if given != "auto":
        return given, "given"
    if scan.units:
        return scan.units, "stated by the format"
    taught = np.flatnonzero(_taught(like))
    return (_NAMES[taught[0]], "as in the examples") if len(taught) else ("m", "no sign of another")


def find_units(
    scan: Scan, patches: Patches, up: Up, given: str, boxes: Boxes | None, like: Sequence[tuple[float, float]]
) -> tuple[str, str]:
    """The name of the unit and the reason for it. `like` is as for `find_frame`."""
    # Survey formats state their unit reliably. glTF always states metres, which writers often ignore.
    if up.width_logits is None or given != "auto" or (scan.units and (scan.up, scan.units) != ("y", "m")):
        return default_units(scan, given, like)
    taught, spacings = _taught(like), [spacing for _, spacing in like if spacing > 0]
    posterior = _shape_likelihood(patches, up.width_logits, up.outdoors) * _origin_likelihood(patches, up)
    posterior *= _prior(patches, up.outdoors, taught, spacings)
    if boxes is not None and len(boxes):
        length = np.median(boxes.size.max(1))
        posterior *= _ordinary(length, _OBJECTS) + up.outdoors * _ordinary(length, _OUTDOOR_OBJECTS)
    if scan.up:
        posterior[0] *= 10
    posterior /= posterior.sum()

    metres_expected = taught[0] or not taught.any()
    best, second = np.argsort(-posterior)[:2]
    best = 0 if posterior[0] >= _SURE_OF_METRES and metres_expected else best
    name = _NAMES[best]
    # Feet are too near to metres, and inches to centimetres, for a size to prove them.
    sure = posterior[best] >= _SURE and (taught[best] or name not in ("ft", "in"))
    if not sure and not (name == "m" and metres_expected):
        raise FewboxError(
            f"{scan.name}: cannot tell its units (it is about {patches.width:,.0f} wide, which could be "
            f"{name} or {_NAMES[second]}); give --units"
        )
    return name, "stated by the format" if name == scan.units else "from its size and point spacing"


def _taught(like: Sequence[tuple[float, float]]) -> np.ndarray:
    """For each unit, whether any of the scans was in it."""
    return (np.abs(np.array([metres for metres, _ in like]) / _METRES[:, None] - 1) < 1e-3).any(1)


def _prior(patches: Patches, outdoors: float, taught: np.ndarray, spacings: Sequence[float]) -> np.ndarray:
    """For each unit, how often such a scan is saved in it, given the units and spacings taught on."""
    place, width = np.array([1 - outdoors, outdoors]), patches.width
    prior = _PRIOR.copy()
    # Indoors, only rooms are in feet, and a small room in metres can look much like a table top.
    least, most = _ROOM_IN_FEET
    prior[0, _NAMES.index("ft")] /= 1 + (least / width) ** 8 + min((width / most) ** 6, 20)
    prior[0, _NAMES.index("cm")] /= 1 + min((width / _WIDE_IN_CENTIMETRES) ** 5, 20)
    alike = _near(patches.spacing * _METRES[:, None], np.array(spacings), 0.3).max(1, initial=0)
    return np.maximum(place @ prior, taught) + alike * (place @ _ALIKE + _ALIKE_AND_TAUGHT * taught)


def _shape_likelihood(patches: Patches, width_logits: np.ndarray, outdoors: float) -> np.ndarray:
    """For each unit, how well the scan's width and spacing then go with its shape."""
    predicted = np.exp(width_logits - width_logits.max())
    by_network = np.interp(
        np.log(patches.width * _METRES), LOG_WIDTHS, predicted / predicted.sum(), left=0, right=0
    )
    inside, outside = _ordinary(patches.spacing, _SPACINGS), _ordinary(patches.spacing, _OUTDOOR_SPACINGS)
    floor = _NETWORK_ERROR_RATE / len(predicted)
    inside *= by_network + floor * _ordinary(patches.width, _WIDTHS)
    outside *= (by_network + 4 * floor) * _ordinary(patches.width, _OUTDOOR_WIDTHS)
    return (1 - outdoors) * inside + outdoors * outside + 1e-300


def _origin_likelihood(patches: Patches, up: Up) -> np.ndarray:
    """For each unit, a factor from where the scan lies: round a lidar at the origin, or on a map."""
    place = patches.points[0]
    if patches.is_on_map(AXES[up.name]) and np.abs(place).max() < _FARTHEST_ON_MAP:
        return np.array([10, 1, 1, 10, 1])
    if np.linalg.norm(np.cross(place, up.direction)) > patches.width:
        return np.ones(len(_NAMES))
    few = patches.points[:512]
    nearest = few[np.einsum("ij,ij->i", few, few).argsort()[: len(few) // 3]]
    drop = -np.sort(nearest @ up.direction)[len(nearest) // 5]
    return 1 + 8 * up.outdoors * _near(max(drop, 1e-9) * _METRES, _SENSOR_HEIGHT, 0.4)


def _near(lengths: np.ndarray, typical: np.ndarray | float, deviation: float) -> np.ndarray:
    """A bell curve of the log of the ratio, 1 at its top."""
    return np.exp(-((np.log(lengths / typical) / deviation) ** 2) / 2)


def _ordinary(length: float, ordinary: tuple[float, float]) -> np.ndarray:
    """For each unit, 1 if the length is then in the ordinary range, and less the farther outside it is."""
    metres = length * _METRES
    return 1 / (1 + (ordinary[0] / metres) ** 3 + (metres / ordinary[1]) ** 3)
