import subprocess
import sys

import numpy as np
import pytest
import torch

from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.model.file import load_model, save_model
from fewbox.research.comparisons import RECIPES
from fewbox.research.methods import COMPARISONS, parse_method
from fewbox.research.recipe import follow
from fewbox.training.loop import Run


def assert_same_weights(network, other):
    torch.testing.assert_close(network.state_dict(), other.state_dict(), rtol=0, atol=0)


def check_round_trip(name, job, folder):
    submodel, _ = follow(RECIPES[name], job, Run(folder))
    save_model(folder / "model.safetensors", [submodel])
    (loaded,) = load_model(folder / "model.safetensors")
    assert type(loaded.network) is type(submodel.network)
    points = job.task.scenes[0].points
    found, again = (
        Detector([one]).detect(points, min_score=0, up="z", units="m") for one in (submodel, loaded)
    )
    assert set(found.labels) >= set(job.task.novel)
    assert np.isfinite(found.rows).all() and found.scores.min() >= 0 and found.scores.max() <= 1
    np.testing.assert_array_equal(found.rows, again.rows)
    np.testing.assert_array_equal(found.scores, again.scores)
    return submodel


def test_every_method_has_a_recipe():
    assert RECIPES.keys() == COMPARISONS.keys() and len(RECIPES) == 14


@pytest.mark.parametrize("name", RECIPES)
def test_trains_saves_loads_detects_and_resumes(name, job_of, tmp_path):
    job = job_of(name, passes=2)
    submodel = check_round_trip(name, job, tmp_path)
    assert_same_weights(follow(RECIPES[name], job, Run(tmp_path))[0].network, submodel.network)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["sunrgbd", "scannet"])
@pytest.mark.parametrize("name", RECIPES)
def test_on_the_published_backbone(name, source, job_of, tmp_path):
    check_round_trip(name, job_of(name, passes=2, backbone="pointnet2", source=source), tmp_path)


@pytest.mark.parametrize("name", RECIPES)
def test_stages_share_the_budget_and_train_under_bfloat16(name, job_of):
    job, shown = job_of(name, passes=2000), 0
    for stage in RECIPES[name](job):
        batch = stage.batches(0)
        shown += stage.steps * len(batch.points)
        if len(batch.points) > 2:  # the papers' second stage, which is not ours to test
            continue
        with torch.autocast("cpu", torch.bfloat16):
            losses = stage.objective.train()(batch)
        sum(losses.values()).backward()
        assert all(loss.isfinite() and loss.dtype == torch.float32 for loss in losses.values())
        trained = {key: one for key, one in stage.objective.named_parameters() if one.requires_grad}
        assert trained and not [key for key, one in trained.items() if one.grad is None]
        stage.objective.zero_grad()
        stage.objective.eval()
    assert shown == pytest.approx(2000, abs=20)


@pytest.mark.parametrize("text", ["tfa:classifier=prototype", "3detr-fadi:head=published"])
def test_settings_that_a_method_cannot_take_are_refused(text):
    with pytest.raises(FewboxError):
        parse_method(text)


def test_the_main_job_does_not_import_them():
    code = "import sys, fewbox.detector, fewbox.research.methods; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "fewbox.nn.build" in modules and ".comparisons" not in modules
