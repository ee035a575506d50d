import struct
import tracemalloc
from dataclasses import replace

import laspy
import numpy as np
import pyproj
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct, WktCoordinateSystemVlr

from fewbox import Boxes, FewboxError, read_scan
from fewbox.geometry.frame import find_frame

SURVEY = np.random.default_rng(0).normal((500_000, 5_000_000, 300), size=(50, 3)).round(3)
COLORS = np.random.default_rng(1).integers(0, 256, (50, 3), np.uint8)
DEGREES = 'GEOGCS["NAD83",UNIT["degree",0.0174532925199433]]'


def write_las(path, *records, points=SURVEY, point_format=2, **fields):
    header = laspy.LasHeader(point_format=point_format, version="1.4")
    header.offsets, header.scales = points.min(0).round(), [0.001] * 3
    header.vlrs.extend(records)
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    for name, values in fields.items():
        data[name] = values
    data.write(path)
    return path


def patched(path, kind, place, value):
    content = bytearray(path.read_bytes())
    struct.pack_into(kind, content, place, value)
    path.write_bytes(content)
    return path


def system(stated):
    """From WKT, or from GeoTIFF's keys."""
    if isinstance(stated, str):
        return WktCoordinateSystemVlr(stated)
    record = GeoKeyDirectoryVlr()
    record.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in stated.items()]
    return record


@pytest.mark.parametrize("suffix", [".las", ".laz"])
def test_survey_coordinates_are_kept(tmp_path, suffix):
    colors = dict(zip(("red", "green", "blue"), COLORS.T * np.uint16(257), strict=True))
    scan = read_scan(path := write_las(tmp_path / f"scan{suffix}", **colors))
    assert np.abs(scan.points - SURVEY).max() < 1e-6 and np.array_equal(scan.colors, COLORS)
    assert (scan.up, scan.units) == ("z", None)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(FewboxError, match="cut off"):
        read_scan(path)


def test_a_damaged_laz_does_not_end_the_process(tmp_path):
    content = (path := write_las(tmp_path / "scan.laz")).read_bytes()
    (table,) = struct.unpack_from("<q", content, struct.unpack_from("<I", content, 96)[0])
    with pytest.raises(FewboxError, match="damaged"):
        read_scan(patched(path, "<I", table + 4, 4_000_000_000))


@pytest.mark.parametrize("name", ["1.las", "1.laz", *(f"{number}.laz" for number in range(6, 11))])
def test_more_points_than_the_header_states_are_refused(tmp_path, name):
    path = write_las(tmp_path / name, point_format=int(name[:-4]))
    assert len(read_scan(path).points) == 50
    for count in (40, 0):
        with pytest.raises(FewboxError, match="more data"):
            read_scan(patched(path, "<Q", 247, count))


@pytest.mark.parametrize("point_format", [1, 6])
def test_withheld_and_noise_points_are_dropped(tmp_path, point_format):
    marks = {"classification": np.r_[7, 18, np.arange(48) % 7], "withheld": np.arange(50) == 2}
    scan = read_scan(write_las(tmp_path / "scan.las", point_format=point_format, **marks))
    assert np.abs(scan.points - SURVEY[3:]).max() < 1e-6


@pytest.mark.parametrize(
    ("stated", "units"),
    [
        ({1024: 1, 3072: 2263}, "ft"),
        ({3072: 32632}, "m"),
        ({3072: 32632, 3076: 9002}, "ft"),
        ({3072: 32632, 4096: 6360}, "m and ft"),
        ({3072: 2263, 4096: 5703}, "ft and m"),
        ({3072: 2263, 4096: 5703, 4099: 9003}, "ft"),
        ({3072: 2263, 4096: 5105}, "ft"),
        ({3072: 32767}, None),
        ("''", None),
        (f'PROJCS["state plane",{DEGREES},UNIT["Foot_US",0.3048006096012192]]', "ft"),
        (f'PROJCS["a",{DEGREES},UNIT["metre",1],VERTCS["b",UNIT["US survey foot",1.0]]]', "m and ft"),
        (pyproj.CRS("EPSG:2991+6360").to_wkt("WKT1_GDAL"), "m and ft"),
        (pyproj.CRS("EPSG:2263+5703").to_wkt(), "ft and m"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_units_come_from_the_coordinate_system(tmp_path, stated, units):
    assert read_scan(write_las(tmp_path / "scan.las", system(stated))).units == units


def test_units_are_found_beside_a_name_that_is_not_utf_8(tmp_path):
    wkt = f'PROJCS["Zürich",{DEGREES},UNIT["foot",0.3048]]'.encode("cp1252")
    assert read_scan(write_las(tmp_path / "a.las", laspy.VLR("LASF_Projection", 2112, "", wkt))).units == "ft"


def test_a_header_longer_than_its_file_allocates_nothing(tmp_path):
    path = patched(write_las(tmp_path / "scan.las"), "<I", 96, 2_000_000_000)
    tracemalloc.start()
    with pytest.raises(FewboxError, match="cut off"):
        read_scan(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 << 20


@pytest.mark.parametrize(
    ("stated", "cause"),
    [(DEGREES, "longitude"), ({1024: 2}, "longitude"), ({1024: 3}, "geocentric"), ({3076: 9014}, "fathom")],
)
def test_a_system_that_cannot_be_searched_is_refused(tmp_path, stated, cause):
    with pytest.raises(FewboxError, match=cause):
        read_scan(write_las(tmp_path / "scan.las", system(stated)))


@pytest.fixture
def heights_in_feet(tmp_path, room):
    points = room.points / (1, 1, 0.3048) + SURVEY[0]
    return write_las(tmp_path / "room.las", system({3072: 32632, 4099: 9002}), points=points)


def test_heights_in_another_unit_reach_the_model_in_metres_and_come_back(heights_in_feet, room, bench):
    scan = read_scan(heights_in_feet)
    frame = find_frame(scan)
    points = frame.points_to_model(scan.points)
    assert np.ptp(points - room.points, axis=0).max() < 0.002
    found = frame.boxes_to_scan(upright := bench.moved((points - room.points).mean(0)))
    wanted = Boxes.from_rows(bench.rows / (1, 1, 0.3048, 1, 1, 0.3048, 1), bench.labels).moved(SURVEY[0])
    assert np.abs(found.rows - wanted.rows).max() < 0.002 and found.rotation is None
    assert frame.boxes_to_model(found).rows == pytest.approx(upright.rows)
    assert find_frame(replace(scan, units=None, given_units=frame.units)).units == "m and ft"


@pytest.mark.parametrize("out", ["one.ply", "one.pcd", "sustech", "mmdet3d"])
def test_convert_keeps_both_units(tmp_path, run, heights_in_feet, out):
    if out == "mmdet3d":  # its .bin files hold float32
        points = read_scan(heights_in_feet).points - SURVEY[0]
        write_las(heights_in_feet, system({3072: 32632, 4099: 9002}), points=points)
    options = [] if "." in out else ["--format", out]
    assert run("convert", heights_in_feet, "--out", tmp_path / out, *options).code == 0
    assert "units m and ft" in run("check", tmp_path / out, "--columns", 4).out
