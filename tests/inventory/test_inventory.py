import os
import shutil
import signal
from functools import partial
from pathlib import Path

import laspy
import numpy as np
import psutil
import pytest
from laspy.vlrs.vlrlist import VLRList
from scipy.spatial.distance import cdist

from accuracy.surveys import write_las, write_tiles
from fewbox import FewboxError, take_inventory
from fewbox.cli import app
from fewbox.common.progress import silent
from fewbox.workflows.inventory.cluster import connect, run_all

US_FOOT = 1200 / 3937


def test_each_object_once_at_its_foot_however_the_survey_is_cut(street, nine_tiles, searches, tmp_path):
    points, ground, feet = street
    whole = take_inventory(write_tiles(tmp_path / "one", points, ground, 1), tmp_path / "one.csv")
    assert len(whole) == len(feet) and len(searches) == 4
    assert cdist(feet, whole.feet).min(1).max() < 0.05
    np.testing.assert_allclose(whole.boxes.size[:, 2], 6, atol=0.1)
    assert set(whole.point_counts) == {200} and set(whole.sources) == {"tile-0.laz"}

    for strip in range(2):  # flight strips, which cover the same ground
        write_las(tmp_path / f"strips/{strip}.las", points[strip::2], ground[strip::2])
    for folder in (nine_tiles, tmp_path / "strips"):
        cut = take_inventory(folder, tmp_path / "cut.csv")
        np.testing.assert_allclose(cut.feet, whole.feet, rtol=0, atol=1e-4)
        np.testing.assert_allclose(cut.boxes.rows, whole.boxes.rows, rtol=0, atol=1e-4)
        assert np.array_equal(cut.point_counts, whole.point_counts)
    assert (tmp_path / "cut.png").exists() and not list(tmp_path.glob(".*.work"))


def test_a_survey_in_feet_with_no_ground_class_is_answered_in_feet(street, searches, tmp_path):
    points, _, feet = street
    folder = write_tiles(tmp_path / "ft", points / US_FOOT, None, 2, crs="EPSG:2263")
    found = take_inventory(folder, tmp_path / "ft.csv")
    assert len(found) == len(feet) and cdist(feet / US_FOOT, found.feet).min(1).max() < 0.05 / US_FOOT
    np.testing.assert_allclose(found.boxes.size[:, 2], 6 / US_FOOT, atol=0.3)


def test_a_damaged_tile_stops_no_other_and_costs_only_its_chunks(
    street, nine_tiles, searches, tmp_path, capsys
):
    folder = shutil.copytree(nine_tiles, tmp_path / "tiles")
    command = partial(
        app, ["inventory", str(folder), "--out", str(tmp_path / "o.csv")], standalone_mode=False
    )
    write_las(far := folder / "far.laz", street[0] + (640, 640, 0))
    far.write_bytes((whole := far.read_bytes())[:-900])
    (folder / "notes.las").write_text("no points")
    with pytest.raises(SystemExit, match="lacks what is named"):
        command()
    printed = capsys.readouterr()
    assert "o.csv: 6 " in printed.out and "far.laz: cut off" in printed.err and "notes.las" in printed.err

    far.write_bytes(whole)
    (folder / "notes.las").unlink()
    searches.clear()
    command()
    assert "o.csv: 12 " in capsys.readouterr().out and len(searches) == 1


def test_a_stopped_run_resumes(nine_tiles, searches, tmp_path):
    def stop(task, done, total):
        if task == "Searching chunks" and done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        take_inventory(nine_tiles, tmp_path / "o.csv", progress=stop)
    assert not (tmp_path / "o.csv").exists()
    tasks = set()
    found = take_inventory(nine_tiles, tmp_path / "o.csv", progress=lambda task, *_: tasks.add(task))
    assert len(found) == 6 and tasks == {"Counting points"}


def test_marked_files_keep_every_field_and_record(street, searches, tmp_path):
    points, ground, _ = street
    write_las(path := tmp_path / "tiles/a.laz", points, ground)
    las = laspy.read(path)
    las.add_extra_dim(laspy.ExtraBytesParams("echo", np.int16, "width", [1.0], [0.1], no_data=[-1]))
    las.echo, las.withheld[-1] = np.arange(len(points)) % 100, True
    las.vlrs.append(laspy.VLR("survey", 7, "notes", b"flown twice"))
    las.evlrs = VLRList([laspy.VLR("survey", 8, "more", b"at night")])
    las.write(path)

    run = partial(take_inventory, path.parent, tmp_path / "o.csv", marked=tmp_path / "marked")
    found, before, after = run(), laspy.read(path), laspy.read(tmp_path / "marked/a.laz")
    for name in before.points.array.dtype.names:
        assert np.array_equal(after.points.array[name], before.points.array[name])
    kept = [(one.user_id, one.record_data_bytes()) for one in [*after.vlrs, *after.evlrs]]
    for one in [*before.vlrs, *before.evlrs]:
        assert any(user == one.user_id and data.startswith(one.record_data_bytes()) for user, data in kept)
    assert after.header.are_points_compressed and after.header.parse_crs() == before.header.parse_crs()
    assert np.array_equal(np.bincount(after.object_id)[1:], found.point_counts)
    assert not after.object_id[ground].any() and after.object_id[-1] == 0 and after.object_id[-2] > 0

    for others in ({"min_score": 0.1}, {"marked": path.parent}):
        with pytest.raises(FewboxError, match=r"a\.laz: is there already"):
            run(**others)
    with pytest.raises(FewboxError, match="has an object_id already"):
        take_inventory(tmp_path / "marked", tmp_path / "o.csv", marked=tmp_path / "again")


def test_bad_requests_are_refused_before_any_work(street, nine_tiles, tmp_path):
    write_las(tmp_path / "bare/a.las", street[0][:50], crs=None)
    mixed = shutil.copytree(nine_tiles, tmp_path / "mixed")
    write_las(mixed / "other.las", street[0][:50], crs="EPSG:32632")
    (tmp_path / "mine.csv").write_text("a person's work")
    for folder, out, options, cause in [
        (mixed, "o.gpkg", {}, r"other\.las has WGS 84 / UTM zone 32N.*the rest WGS 84 / UTM zone 33N"),
        (tmp_path / "bare", "o.geojson", {}, "no CRS to go from"),
        (nine_tiles, "o.kml", {}, "end the name in"),
        (nine_tiles, "mine.csv", {}, "may be a person's work"),
        (nine_tiles, "o.csv", {"crs": "EPSG:4326"}, "degrees"),
        (nine_tiles, "o.csv", {"crs": "utm"}, "is no CRS"),
        (nine_tiles, "o.csv", {"classes": "unicorn"}, "no class"),
        (tmp_path, "o.csv", {}, "no LAS or LAZ file"),
    ]:
        with pytest.raises(FewboxError, match=cause):
            take_inventory(folder, tmp_path / out, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bare", "mine.csv", "mixed"]


def test_the_network_gives_the_same_objects_however_the_survey_is_cut(block_scene, tmp_path):
    points = block_scene(0).points + np.array([500_224.0, 5_300_225.0, 400.0])
    whole, cut = (
        take_inventory(write_tiles(tmp_path / f"{n}", points, None, n), tmp_path / "o.csv", min_score=0.001)
        for n in (1, 3)
    )
    assert len(whole) and list(cut.boxes.labels) == list(whole.boxes.labels)
    np.testing.assert_allclose(cut.boxes.rows, whole.boxes.rows, rtol=0, atol=0.01)


def test_a_lost_worker_loses_nothing_and_none_listens_beyond_loopback(tmp_path):
    def job(number):
        if number == 1 and not Path(tmp_path, "died").exists():
            Path(tmp_path, "died").touch()
            os.kill(os.getpid(), signal.SIGTERM)
        return number**2

    with connect(2, None) as client:
        processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
        sockets = [
            one for process in processes for one in process.net_connections() if one.status == "LISTEN"
        ]
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
        results = dict(run_all(client, {number: partial(job, number) for number in range(4)}, "", silent))
    assert results == {0: 0, 1: 1, 2: 4, 3: 9} and (tmp_path / "died").exists()
