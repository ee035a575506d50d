import csv
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fewbox import Boxes, FewboxError, Scan
from fewbox.geometry.frame import stream as frame_stream
from fewbox.io.labels import read_labels
from fewbox.io.scans import write_ply
from fewbox.tracking.tracker import Tracker


def followed(tracker, rows, time=None, sure=True):
    boxes = Boxes.from_rows(rows, ["car"] * len(rows))
    return tracker.update(boxes, np.full(len(boxes), sure), time)


@pytest.mark.parametrize("size", [(4.5, 1.8, 1.5), (0.12, 0.07, 0.1)])
def test_noisy_objects_that_pass_and_go_missing_keep_their_ids(size):
    rng, tracker, length = np.random.default_rng(0), Tracker(), size[0]
    starts, speeds = (
        np.array([[-6, 0, 0], [6, 0.8, 0], [0, -0.8, 0]]),
        np.array([[3, 0, 0], [-3, 0, 0], [0, 0, 0]]),
    )
    ids = [set(), set(), set()]
    for number in range(50):
        seen = [one for one in rng.permutation(3) if number in (0, 49) or rng.random() > 0.2]
        seen = [] if 18 <= number < 23 else seen
        centers = (starts + speeds * number / 10 + rng.normal(0, 0.03, (3, 3))) * length
        yaws = rng.normal(0, 0.1, 3) + np.pi * rng.integers(2, size=3)
        rows = np.column_stack([centers, size * rng.lognormal(0, 0.1, (3, 3)), yaws])
        found = followed(tracker, rows[seen])
        for one, number in zip(seen, found.ids, strict=True):
            ids[one].add(number)
    assert sorted(map(sorted, ids)) == [[1], [2], [3]]
    assert np.abs(found.velocities / length - speeds[seen]).max() < 0.8
    assert np.abs(found.size / size - 1).max() < 0.07 and np.abs(np.sin(found.yaw)).max() < 0.15


def test_the_front_is_the_one_most_often_seen():
    tracker = Tracker(["car"])
    yaws = [followed(tracker, [[0, 0, 0, 4, 2, 1, np.pi * back]]).yaw[0] for back in (1, 0, 0, 0, 0, 1, 0)]
    assert np.allclose(yaws[2:], 0)


def test_weak_boxes_keep_a_track_up_but_a_long_gap_or_a_rewind_ends_it():
    tracker, car = Tracker(), [[0, 0, 0, 4, 2, 1, 0]]
    assert [followed(tracker, car, time).ids[0] for time in (0, 0.1, 0.1, 5)] == [1] * 4
    assert not any(len(followed(tracker, car, 5 + time, sure=False)) for time in range(1, 9))
    assert followed(tracker, car, 14).ids[0] == 1
    assert not any(len(followed(tracker, [], 14 + time)) for time in range(1, 9))
    assert [followed(tracker, car, time).ids[0] for time in (23, 0)] == [2, 3]


def test_track_is_lazy_and_gives_velocities_in_the_scans_own_frame(clusters, moving):
    frames = (1000 * points[:, [0, 2, 1]] * [1, 1, -1] for points in moving)
    tracks = clusters.track(frames, up="y", units="mm")
    first = next(tracks)
    next(frames)  # so the generator had not been drained, and a frame is missed
    *_, last = tracks
    assert list(first.ids) == list(last.ids) == [1, 2] and last[1].id == 2 and list(last[1:].ids) == [2]
    assert np.abs(last.velocities - [[0, 0, -1000], [0, 0, 0]]).max() < 150


def test_poses_take_out_the_sensors_motion_and_carry_up_along(clusters, moving):
    poses = np.tile(np.eye(4), (8, 1, 1))
    poses[:, :3, :3] = Rotation.from_euler("zx", np.outer(range(8), [0.5, 0.1])).as_matrix()
    poses[:, 0, 3] = 5e5 + 2 * np.arange(8)
    frames = [
        (points + np.array([5e5, 0, 0]) - pose[:3, 3]) @ pose[:3, :3]
        for points, pose in zip(moving, poses, strict=True)
    ]
    *_, last = tracks = list(clusters.track(frames, up="z", units="m", poses=poses))
    assert all(list(found.ids) == [1, 2] for found in tracks)
    assert np.abs(last.velocities @ poses[-1, :3, :3].T - [[0, 1, 0], [0, 0, 0]]).max() < 0.1
    with pytest.raises(FewboxError, match="more frames than the 3 poses"):
        list(clusters.track(frames, poses=poses[:3]))
    with pytest.raises(FewboxError, match="pose: expected"):
        clusters.stream().update(frames[0], pose=poses[1].T)


def test_each_frame_may_bring_its_own_up(clusters, moving):
    stream = clusters.stream(units="m")
    for turn in Rotation.from_euler("x", [[0.2], [0.3], [0.4], [0.5]]):
        found = stream.update(turn.apply(moving[0]), up=turn.apply([0, 0, 9.8]))
        assert list(found.ids) == [1, 2] and np.allclose(found.rotation[:, :, 2], turn.apply([0, 0, 1]))


@pytest.mark.parametrize("place", [0, 1, 5])
@pytest.mark.parametrize("kind", [list, iter])
@pytest.mark.parametrize("odd", ["empty", "refused", "sideways"])
def test_one_odd_frame_changes_nothing(clusters, moving, monkeypatch, place, kind, odd):
    real, readings = frame_stream.find_frame, []

    def find_frame(scan, up, units, like):
        readings.append(scan.name)
        if scan.name == "refused":
            raise FewboxError("cannot tell")
        return real(scan, "x" if scan.name == "sideways" else "z", "m")

    monkeypatch.setattr(frame_stream, "find_frame", find_frame)
    frames = [Scan(points) for points in moving]
    frames[place] = Scan(moving[place][: 0 if odd == "empty" else None], name=odd)
    tracks = list(clusters.track(kind(frames)))
    # A live stream cannot know that its first frame was the odd one until two others agree.
    first = {"sideways": 2}.get(odd, 1) if (place, kind) == (0, iter) else 0
    usual = [found for at, found in enumerate(tracks) if at >= first and (at != place or odd != "empty")]
    assert len(tracks) == 8 and len(readings) <= 3
    assert all(found.scan.given_up == "z" and list(found.ids) == list(usual[0].ids) != [] for found in usual)


def test_a_stream_that_never_can_be_read_is_refused(clusters, moving):
    degrees = [points * [1e-5, 1e-5, 1] + [11, 48, 0] for points in moving[:3]]
    for frames in (degrees, iter(degrees)):
        with pytest.raises(FewboxError, match="longitude"):
            list(clusters.track(frames))
    with pytest.raises(FewboxError, match="many frames"):
        clusters.track(moving[0])


def test_the_command_tracks_a_folder_in_the_order_of_its_numbers(clusters, moving, run, tmp_path):
    for number, points in enumerate(moving):
        write_ply(tmp_path / f"in/f{number + 6}.ply", points - [0.5 * number, 0, 0])
    np.savetxt(tmp_path / "kitti.txt", [[1, 0, 0, 0.5 * n, 0, 1, 0, 0, 0, 0, 1, 0] for n in range(8)])
    np.savetxt(tmp_path / "tum.txt", [[n / 5, 0.5 * n, 0, 0, 0, 0, 0, 1] for n in range(8)])
    words = "detect", tmp_path / "in", "--out", tmp_path / "out", "--up", "0,0,1", "--units", "m", "--track"
    for more, velocity in ([], (-5, 1)), (["kitti.txt"], (0, 1)), (["tum.txt"], (0, 0.5)):
        assert not run(*words, *(f"--poses={tmp_path / name}" for name in more)).failed
        boxes = json.loads((tmp_path / "out/f13.json").read_text())["boxes"]
        assert [box["id"] for box in boxes] == [1, 2] and np.allclose(
            boxes[0]["velocity"][:2], velocity, atol=0.15
        )
    assert not run(*words[:3], tmp_path / "csv", *words[4:], "--format", "csv").failed
    assert [row["id"] for row in csv.DictReader((tmp_path / "csv/f13.csv").open())] == ["1", "2"]
    assert len(read_labels(tmp_path / "csv/f13.csv").boxes) == 2
    assert "get no ids" in run(*words, "--format", "sustech").err
    (tmp_path / "in/f6.ply").unlink()
    assert "8 poses for 7 frames" in run(*words, "--poses", tmp_path / "kitti.txt").err
