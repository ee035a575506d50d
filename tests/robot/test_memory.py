from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.transform import Rotation

from fewbox import FewboxError, Scan, read_scan, scan_from_depth
from fewbox.common.progress import silent
from fewbox.geometry.frame import find_frame
from fewbox.io.labels import Labels, native, write_labels
from fewbox.io.scans import as_scan, write_ply
from fewbox.teaching import read_support_set

CAMERA = (50, 50, 31.5, 23.5)


def test_pairs_teach_what_a_folder_does(block_scene, base, tmp_path):
    scene = block_scene(0)
    write_ply(tmp_path / "a.ply", scene.points)
    write_labels(tmp_path / "a.json", Labels(scene.boxes))
    dicts = native.render(Labels(scene.boxes))["boxes"]
    sources = tmp_path, [(scene.points, scene.boxes)], iter([(torch.from_numpy(scene.points), dicts)])
    first, *others = (read_support_set(source, (), "z", "m", silent).examples for source in sources)
    for examples in others:
        assert [one.label for one in examples] == ["block", "slab"]
        assert all(np.allclose(a.points, b.points, atol=1e-5) for a, b in zip(first, examples, strict=True))
    assert base.teach([(scene.points, dicts[:1])], instant=True, up=(0, 0, 9.8)).classes == ("block",)


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([], "no labelled box"),
        (np.zeros((9, 3)), "list of pairs"),
        ([(np.zeros((9, 3)), [{"label": "a", "center": [0, 0, 0]}])], "pair 1: box 1"),
        ([(np.zeros((9, 3)), np.zeros((2, 7)))], "pair 1: expected an object"),
    ],
)
def test_bad_pairs(base, pairs, cause):
    with pytest.raises(FewboxError, match=cause):
        base.teach(pairs)


@pytest.mark.parametrize("turn", [*Rotation.random(3, random_state=0), Rotation.from_euler("x", 0.1)])
def test_a_vector_for_up_is_kept_exactly(block_scene, clusters, turn):
    points, up = turn.apply(block_scene(0).points), turn.apply([0, 0, 1])
    for given in (9.81 * up, ",".join(map(str, up)), torch.from_numpy(up)):
        assert np.allclose(find_frame(Scan(points), given, "m").rotation[2], up)
    found = clusters.detect(points, up=list(up), units="m")
    assert len(found) == 2 and np.allclose(found.rotation[:, :, 2], up)
    assert np.allclose(find_frame(found.scan).rotation[2], up)


@pytest.mark.parametrize("up", [(0, 0, 0), (0, 1), 5, (0, np.nan, 1), "0,one,0", None])
def test_bad_vectors(base, up):
    with pytest.raises(FewboxError, match="up"):
        base.detect(np.zeros((9, 3)), up=up)


def test_a_depth_array_is_read_as_its_image_is(tmp_path):
    depth = np.random.default_rng(0).integers(500, 3000, (48, 64)).astype(np.uint16)
    depth[0, :5], depth[9, 9] = 0, 65535
    Image.fromarray(depth).save(tmp_path / "a.png")
    metres = np.where(depth % 65535, depth / 1000, np.nan)
    for values in (depth, torch.from_numpy(metres)):
        scan = scan_from_depth(values, CAMERA, colors=np.full((48, 64, 3), 0.2))
        assert np.allclose(scan.points[-1], np.array([31.5 / 50, 23.5 / 50, 1]) * metres[-1, -1])
        assert np.allclose(as_scan(scan).points, read_scan(tmp_path / "a.png", intrinsics=CAMERA).points)
        assert len(scan.points) == depth.size and (scan.colors == 51).all()
    with pytest.raises(FewboxError, match="not that of a 64 x 48"):
        scan_from_depth(depth, (525, 525, 319.5, 239.5))


def test_clouds_with_the_attributes_of_open3d():
    points, colors = np.random.default_rng(0).random((2, 50, 3))
    legacy = SimpleNamespace(points=points, colors=colors, has_colors=lambda: True)
    tensors = SimpleNamespace(
        point={"positions": torch.from_numpy(points), "colors": torch.from_numpy(colors)}
    )
    for scan in map(as_scan, (legacy, tensors)):
        assert np.array_equal(scan.points, points) and np.abs(scan.colors - 255 * colors).max() < 0.51


def test_threads_get_what_one_thread_does(base, block_scene):
    scans = [block_scene(seed).points[::3] for seed in range(3)]

    def found(points):
        return base.detect(points, 0.001, "z", "m").rows

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(found, scans * 2))
    alone = [*map(found, scans)] * 2
    assert all(len(a) and np.array_equal(a, b) for a, b in zip(together, alone, strict=True))
