"""KITTI's text files: in a camera's frame, or untransformed as labelCloud may write them."""

from pathlib import Path

import numpy as np

from fewbox.common.atomic import write_text
from fewbox.geometry.boxes import yaw_rotation
from fewbox.io.labels.base import LabelFile
from fewbox.io.labels.labelcloud import LabelCloudProject, project_encoding
from fewbox.io.labels.lines import KITTI_NUMBERS, is_kitti, number_words, one_word, parse_numbers, split_lines
from fewbox.io.labels.model import DONT_CARE, Labels, check_radians, numbers
from fewbox.io.labels.rotations import from_axes, level_rows, wrapped
from fewbox.io.reading import Refusal, read_text, reading
from fewbox.io.tables import is_number

# A camera at the scan's origin that looks along +x, for scans that have no calibration.
PLAIN_CALIBRATION = "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
_OCCLUSION_UNKNOWN = 3


class Kitti(LabelCloudProject):
    label_file = "labels/{}.txt"

    @property
    def folders(self) -> dict[str, str]:
        return super().folders | {"velodyne": "label_2"}

    def recognises(self, file: LabelFile) -> bool:
        return is_kitti(file.first_row)

    def may_be_points(self, file: LabelFile) -> bool:
        return is_number(file.first_row[0])

    def read(self, file: LabelFile) -> Labels:
        path, stated = file.path, file.stated_format()
        names, rows = _names_and_rows(file.text or "")
        values = numbers([row[7:14] for row in rows], (7,), "size, place and rotation")
        size, center, yaw = values[:, 2::-1], values[:, 3:6], values[:, 6]
        check_radians(yaw)
        if stated != "kitti-untransformed":
            if not calibration_path(path).is_file():
                raise Refusal(
                    f"needs {calibration_path(path)}; if its boxes are in the scan's own frame, state"
                    ' label_format = "kitti-untransformed" in fewbox.toml'
                )
            rotation, translation = _scan_to_camera(path)
            center = np.linalg.solve(rotation, (center - translation).T).T + size * (0, 0, 0.5)
            # labelCloud measures from +y whatever the camera. It leaves the image columns at 0 in the
            # boxes that are drawn in it, and keeps them in those that it has loaded.
            drawn = np.array([not any(row[:7]) for row in rows], bool) & (
                project_encoding(path.parent) == "kitti"
            )
            yaw = np.where(drawn, np.pi / 2, _camera_right(rotation)) - yaw
        boxes = from_axes(
            names, center, size, yaw_rotation(yaw), [row[14] if row[14:] else None for row in rows]
        )
        return Labels(boxes[boxes.labels != DONT_CARE], ignore=boxes[boxes.labels == DONT_CARE])

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        boxes, format = labels.boxes, self.name
        if DONT_CARE in boxes.labels:
            raise Refusal(f"in {format}, {DONT_CARE} is no class; rename it, or use another format")
        rows, image = level_rows(boxes, format), np.zeros((len(boxes), 7))
        center, size, yaw = rows[:, :3], rows[:, 3:6], rows[:, 6]
        if format == "kitti":
            rotation, translation = _scan_to_camera(path)
            center, yaw = (
                (center - size * (0, 0, 0.5)) @ rotation.T + translation,
                wrapped(_camera_right(rotation) - yaw),
            )
            image[:, 1] = _OCCLUSION_UNKNOWN
            image[:, 2] = wrapped(yaw - np.arctan2(center[:, 0], center[:, 2]))  # alpha
        scores = [] if boxes.scores is None else [boxes.scores]
        table = np.column_stack([image, size[:, ::-1], center, yaw, *scores])
        lines = (
            [one_word(label), *number_words(row)] for label, row in zip(boxes.labels, table, strict=True)
        )
        return "".join(" ".join(words) + "\n" for words in lines)

    def write_sidecar(self, path: Path) -> None:
        if self.name == "kitti" and not calibration_path(path).exists():
            write_text(calibration_path(path), PLAIN_CALIBRATION)

    def class_name(self, label: str) -> str:
        return one_word(label)


FORMATS = [Kitti("kitti"), Kitti("kitti-untransformed")]


def calibration_path(label_path: Path) -> Path:
    return label_path.absolute().parent.parent / "calib" / label_path.name


def _names_and_rows(text: str) -> tuple[list[str], list[list[float]]]:
    names, cells = [], []
    for at, words in enumerate(split_lines(text), 1):
        if not is_kitti(words):
            raise Refusal(f"box {at}: expected a class and {KITTI_NUMBERS} numbers")
        first = len(words) - KITTI_NUMBERS
        first -= first > 1 and is_number(words[first - 1])  # a score follows
        if first > 1 and is_number(words[0]) and is_number(words[1]):
            raise Refusal("is in KITTI's tracking format; give each scan a file in its object format")
        names.append(" ".join(words[:first]))
        cells.append(words[first:])
    rows = parse_numbers(cells)
    # A DontCare of size -1 is a region of the image, with no box.
    kept = [at for at, name in enumerate(names) if name != DONT_CARE or min(rows[at][7:10]) > 0]
    return [names[at] for at in kept], [rows[at] for at in kept]


def _camera_right(rotation: np.ndarray) -> float:
    """The yaw of the camera's +x in the scan. rotation_y runs clockwise from there."""
    return float(np.arctan2(rotation[0, 1], rotation[0, 0]))


def _scan_to_camera(label_path: Path) -> tuple[np.ndarray, np.ndarray]:
    path = calibration_path(label_path)
    with reading(path, "a KITTI calibration"):
        text = read_text(path) if path.is_file() else PLAIN_CALIBRATION
        lines = (line.partition(":") for line in text.splitlines())
        entries = {key.strip(): values.split() for key, _, values in lines}
        rectify = np.array(entries["R0_rect"], float).reshape(3, 3)
        matrix = rectify @ np.array(entries["Tr_velo_to_cam"], float).reshape(3, 4)
        return matrix[:, :3], matrix[:, 3]
