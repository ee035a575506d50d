from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox.common.progress import silent
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.teaching import read_support_set
from fewbox.teaching.backdrops import Backdrop
from fewbox.teaching.compose import compose
from fewbox.teaching.own_scenes import window
from fewbox.teaching.plan import group_classes
from fewbox.teaching.roles import RoleLabel
from fewbox.teaching.support import Example


def first_window(base, folder):
    support = read_support_set(folder, base.classes, "auto", "auto", silent)
    (group,) = group_classes(base.submodels, support)
    return window(support.scans[0], support.examples[0].center, group)


@pytest.mark.parametrize(("complete", "elsewhere"), [(None, UNKNOWN), (True, BACKGROUND)])
def test_unlabelled_things_are_background_only_in_complete_scans(base, labelled, complete, elsewhere):
    assert set(first_window(base, labelled(complete=complete)).instance_ids) == {0, elsewhere}


def test_a_rejected_box_takes_no_point_from_an_example(base, labelled, block_scene):
    rejected = replace(
        block_scene(0).boxes.moved(np.array([0.05, 0, 0])), labels=np.array(["block"] * 2, object)
    )
    plain, told = first_window(base, labelled()), first_window(base, labelled("told", negatives=rejected))
    assert told.boxes.labels.tolist() == ["block", *[RoleLabel("block", "rejected")] * 2]
    assert np.array_equal(told.instance_ids == 0, plain.instance_ids == 0) and (told.instance_ids == 2).any()


def indoors(scene):
    return Backdrop(scene, scene.points[scene.instance_ids == BACKGROUND], None)


def cube():
    points = np.random.default_rng(0).uniform(-1, 1, (6000, 3))
    points = points / np.abs(points).max(1, keepdims=True) * 0.1 + (0, 0, 0.1)
    return Example(
        "cube", "cube", points.astype(np.float32), len(points), np.full(3, 0.2), 0.0, None, np.zeros(3), 0.0
    )


@given(st.integers(0, 10**6))
def test_pasted_examples_lie_in_their_boxes_and_stand_on_something(block_scene, seed):
    scene = compose(indoors(block_scene(seed)), [cube()] * 3, 4.0, 1.25, np.random.default_rng(seed))
    pasted = np.flatnonzero(scene.boxes.labels == "cube")
    assert len(pasted) > 0
    inside = scene.boxes.contains(scene.points, 1e-3)
    tops = np.append(scene.boxes.center[:, 2] + scene.boxes.size[:, 2] / 2, 0)
    for number in pasted:
        assert inside[number, scene.instance_ids == number].all()
        assert np.abs(tops - (tops[number] - scene.boxes.size[number, 2])).min() < 1e-6


def test_a_pasted_example_casts_a_shadow_and_hides_its_back(block_scene):
    viewpoint = np.array([0.0, -8, 3])
    floor = replace(block_scene(0, ()), boxes=Boxes.empty())
    all_round, one_sided = (
        compose(indoors(replace(floor, viewpoint=eye)), [cube()], 4.0, 1.0, np.random.default_rng(1))
        for eye in (None, viewpoint)
    )
    assert (one_sided.instance_ids == 0).sum() < 0.75 * (all_round.instance_ids == 0).sum()
    assert (one_sided.instance_ids == BACKGROUND).sum() < (all_round.instance_ids == BACKGROUND).sum() - 30
