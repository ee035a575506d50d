"""Intensity stays with its point, from every file that has one and into every file that fewbox writes."""

import laspy
import numpy as np
import pytest

from fewbox import FewboxError, Scan, read_scan
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.io.scans import as_scan, write_scan

RNG = np.random.default_rng(0)
POINTS, LEVELS = RNG.uniform(-5, 5, (200, 3)).round(3), RNG.integers(0, 200, 200).astype(np.float32)
COLORS = RNG.integers(0, 256, (200, 3), np.uint8)
TABLE = np.column_stack([POINTS, LEVELS])


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".bin"])
def test_written_and_read_back(tmp_path, suffix):
    write_scan(path := tmp_path / f"a{suffix}", Scan(POINTS, COLORS, LEVELS))
    assert np.array_equal(read_scan(path, columns=4).intensity, LEVELS)
    write_scan(path, Scan(POINTS))
    assert read_scan(path, columns=4).intensity is None


@pytest.mark.parametrize("name", ["Intensity", "i", "reflectance", "scalar_Intensity"])
def test_fields_and_headings(tmp_path, name):
    properties = "".join(f"property float {field}\n" for field in ("x", "y", "z", name))
    header = f"ply\nformat ascii 1.0\nelement vertex 200\n{properties}end_header"
    np.savetxt(tmp_path / "a.ply", TABLE, header=header, comments="")
    table = np.column_stack([LEVELS, POINTS, COLORS])
    np.savetxt(tmp_path / "a.csv", table, "%.3f", ",", header=f"{name},x,y,z,r,g,b", comments="")
    np.savez(tmp_path / "a.npz", points=POINTS, **{name: LEVELS})
    for file in ("a.ply", "a.npz", "a.csv"):
        assert np.array_equal((scan := read_scan(tmp_path / file)).intensity, LEVELS)
    assert np.array_equal(scan.colors, COLORS)


def test_las(tmp_path):
    las = laspy.create(point_format=0)
    las.x, las.y, las.z, las.intensity = *POINTS.T, LEVELS.astype(np.uint16)
    las.withheld = np.arange(200) < 10
    las.write(tmp_path / "a.las")
    assert np.array_equal(read_scan(tmp_path / "a.las").intensity, LEVELS[10:])


def test_e57(tmp_path):
    with pytest.importorskip("pye57").E57(str(tmp_path / "a.e57"), mode="w") as file:
        names = ("cartesianX", "cartesianY", "cartesianZ", "intensity")
        file.write_scan_raw(dict(zip(names, TABLE.T.copy(), strict=True)))
    assert np.array_equal(read_scan(tmp_path / "a.e57").intensity, LEVELS)


def test_it_follows_the_points_that_are_kept():
    table = np.column_stack([TABLE, np.zeros(200)])
    table[:5, 0], table[5:40, :3], table[40, 3] = np.nan, 0, np.nan
    for source in (table, table[:, :4], Scan(table, intensity=table[:, 3])):
        assert np.array_equal(without_failed_returns(as_scan(source)).intensity, [0, *LEVELS[41:]])
    assert as_scan(np.column_stack([POINTS, COLORS])).intensity is None
    with pytest.raises(FewboxError, match="intensity: expected shape"):
        Scan(POINTS, intensity=LEVELS[1:])
