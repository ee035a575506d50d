"""Commands from start to exit, on a small and a large simulated input."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir
from itertools import count
from pathlib import Path

import numpy as np

from fewbox.common.thresholds import FEWEST_POINTS
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import read_scan
from speed.floor import elsewhere, write_floor
from speed.inputs import make_parser
from speed.timing import FEWBOX, command, heading, row

SCANS, ROOMS, PASSES, MESHES = (10, 500), (1, 100), (32, 640), (5, 100)  # small and large

Case = tuple[str, str, tuple[object, ...]]  # the command as shown, its input, and its words


def write_floor_and_labels(path: Path, rooms: int) -> None:
    from fewbox.ops.containment import count_inside

    boxes = write_floor(path, rooms, 1, 0)[1]
    filled = count_inside(read_scan(path).points, boxes.rows, FEWEST_POINTS) == FEWEST_POINTS
    write_labels(path.with_suffix(".json"), Labels(boxes[filled]))


def write_as_votenet(scans: Path, folder: Path) -> None:
    """The scans as VoteNet keeps SUN RGB-D, with every box called a bed."""
    folder.mkdir(parents=True)
    for number, path in enumerate(sorted(scans.glob("*.ply"))):
        points, rows = read_scan(path).points, read_labels(path.with_suffix(".json")).boxes.rows
        np.savez_compressed(folder / f"{number:06}_pc.npz", pc=np.pad(points, ((0, 0), (0, 3))))
        np.save(folder / f"{number:06}_bbox.npy", np.pad(rows / [1, 1, 1, 2, 2, 2, -1], ((0, 0), (0, 1))))


def write_chairs_only(scans: Path, folder: Path) -> None:
    folder.mkdir()
    for path in scans.glob("*.ply"):
        boxes = read_labels(path.with_suffix(".json")).boxes
        (folder / path.name).hardlink_to(path)
        write_labels(folder / f"{path.stem}.json", Labels(boxes[boxes.labels == "chair"], complete=True))


def write_meshes(folder: Path, number: int) -> None:
    import trimesh

    folder.mkdir()
    for index in range(number):
        ball = trimesh.creation.icosphere(5, 0.3 + index / 1000)  # 20,480 triangles
        ball.export(folder / f"ball{index}.obj")


def cases(scratch: Path, size: int) -> Iterator[Case]:
    """A generator, since later cases read what earlier ones wrote."""
    scans, floor, found = scratch / "scans", scratch / "floor" / "floor.ply", scratch / "found"
    outs = (scratch / f"out{number}" for number in count())
    many, points = f"{SCANS[size]} scans", f"{ROOMS[size] * 50_000:,} points"
    yield "simulate", many, (scans, "--scenes", SCANS[size])
    yield "check", many, (scans,)
    yield "convert --format sustech", many, (scans, "--out", next(outs))
    yield "detect", many, (scans, "--out", found)
    yield "evaluate", many, (scans,)
    yield "evaluate --report", many, (next(outs), scans, "--detections", found)
    elsewhere(write_chairs_only, scans, scratch / "chairs")
    yield "teach --instant", many, (scratch / "chairs", "--out", next(outs))
    yield "teach", many, (scratch / "chairs", "--out", next(outs))
    yield "explain", many, (scans, "--out", next(outs))
    elsewhere(write_as_votenet, scans, scratch / "votenet" / "sunrgbd_v2_val")
    yield "prepare", many, (scratch / "votenet", "--out", next(outs))
    elsewhere(write_floor_and_labels, floor, ROOMS[size])
    yield "check", points, (floor,)
    yield "view --out a.png", points, (floor,)
    yield "view --out a.html", points, (floor,)
    yield "teach --instant", points, (floor.parent, "--out", next(outs))
    elsewhere(write_meshes, scratch / "meshes", MESHES[size])
    yield "meshes", f"{MESHES[size]} meshes", (scratch / "meshes", "--out", scratch / "meshes.npz")
    passes = f"{PASSES[size]} passes"
    yield "train", passes, (scans, "--scenes", PASSES[size], "--out", next(outs))
    yield "pretrain", passes, ("--scenes", PASSES[size], "--out", next(outs))


def main() -> None:
    make_parser(__doc__).parse_args()
    heading("Commands", "`fewbox`", "Small", "Seconds", "Peak MB", "Large", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for pair in zip(cases(Path(small), 0), cases(Path(large), 1), strict=True):
            cells: list[object] = []
            for scratch, (shown, given, words) in zip((small, large), pair, strict=True):
                with chdir(scratch):
                    cost = command(*FEWBOX, *shown.split(), *words)
                cells += given, cost.seconds, cost.peak_mb
            row(f"`{shown}`", *cells)


if __name__ == "__main__":
    main()
