import json
import math
from dataclasses import replace

import pytest
import torch
from threadpoolctl import ThreadpoolController

from fewbox import FewboxError
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings
from fewbox.research.views import augment
from fewbox.training import loop
from fewbox.training.loop import Run, Stage, train
from fewbox.training.losses import DetectionObjective
from fewbox.training.optimisers import adamw, muon, orthogonalise
from fewbox.training.sources import EpochBatches
from fewbox.training.windows import window

CLASSES = {"block": 0, "slab": 1}


def new_stage(scenes, steps, by_voxels=True, **more):
    torch.manual_seed(0)
    objective = DetectionObjective(build_network(NetworkSettings(oriented=by_voxels), len(CLASSES)))
    batches = EpochBatches(scenes, CLASSES, 2, 0, window if by_voxels else augment)
    return Stage("test", objective, batches, steps, **more)


def same_weights(one, other):
    pairs = zip(one.objective.state_dict().values(), other.objective.state_dict().values(), strict=True)
    return all(a.equal(b) for a, b in pairs)


def kill_at(step):
    def progress(task, done, total):
        if done == step:
            raise KeyboardInterrupt

    return progress


@pytest.fixture
def scenes(block_scene):
    return [block_scene(seed) for seed in range(4)]


@pytest.mark.parametrize("optimisers", [adamw, muon])
def test_a_killed_run_resumes_to_the_same_weights(scenes, tmp_path, monkeypatch, optimisers):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    unbroken, killed, resumed = (new_stage(scenes, 3, optimisers=optimisers) for _ in range(3))
    train(unbroken, Run())
    with pytest.raises(KeyboardInterrupt):
        train(killed, Run(tmp_path, progress=kill_at(2)))
    assert not same_weights(killed, unbroken)
    seen = []
    train(resumed, Run(tmp_path, progress=lambda task, done, total: seen.append(done)))
    assert seen == [3]
    assert same_weights(resumed, unbroken)
    lines = (tmp_path / "test.jsonl").read_text().splitlines()
    assert [json.loads(line)["step"] for line in lines] == [1, 2, 3]


def test_another_command_does_not_continue_a_run(scenes, tmp_path):
    train(new_stage(scenes, 1), Run(tmp_path, "these data"))
    with pytest.raises(FewboxError, match="other data or options"):
        train(new_stage(scenes, 1), Run(tmp_path, "those data"))


# Scenes that lie side by side are one to the loop, so it names them all.
@pytest.mark.parametrize(("by_voxels", "named"), [(False, "spoilt"), (True, "fine, spoilt")])
def test_a_bad_scene_is_named_and_the_last_good_weights_stay(scenes, tmp_path, by_voxels, named):
    sound = new_stage(scenes, 4, by_voxels)
    with pytest.raises(KeyboardInterrupt):
        train(sound, Run(progress=kill_at(1)))

    def batches(number):
        batch = sound.batches(number)
        if number == 1:
            batch.targets.boxes[-1, 0, 3] = math.nan
        return batch._replace(names=("fine", "spoilt"))

    with pytest.raises(FewboxError, match=f"^{named}: the loss is not finite"):
        train(replace(new_stage(scenes, 4, by_voxels), batches=batches), Run(tmp_path))
    reloaded = new_stage(scenes, 4, by_voxels)
    with pytest.raises(FewboxError):
        train(replace(reloaded, batches=batches), Run(tmp_path))
    for (name, value), kept in zip(
        sound.objective.state_dict().items(), reloaded.objective.state_dict().values(), strict=True
    ):
        assert value.equal(kept) or name.endswith("num_batches_tracked"), name


def test_scenes_with_no_boxes_train(block_scene):
    lines = train(new_stage([block_scene(0, ())], 4), Run())
    assert lines[-1]["foreground"] < lines[0]["foreground"]
    assert lines[-1]["box"] == 0


def test_training_leaves_the_callers_random_numbers(scenes):
    stage = new_stage(scenes, 1)
    before = torch.get_rng_state()
    train(stage, Run())
    assert torch.get_rng_state().equal(before)


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_orthogonalising_a_padded_matrix_keeps_its_directions(monkeypatch, bfloat16, tolerance):
    monkeypatch.setattr("fewbox.training.optimisers.multiplies_bfloat16", lambda device: bfloat16)
    matrix = torch.randn(12, 30, generator=torch.Generator().manual_seed(0))
    padded = orthogonalise(torch.nn.functional.pad(matrix, (0, 10, 0, 28))[None])[0]
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ padded[:12, :30] @ right.T
    assert torch.allclose(values, values.diag().diag(), atol=tolerance)
    assert 0.6 < values.diag().min() < values.diag().max() < 1.25
    assert not padded[12:].any()


def test_numpy_starts_no_threads_of_its_own_while_scenes_are_prepared(scenes):
    stage, counts = new_stage(scenes, 1), []

    def batches(number):
        counts.extend(one["num_threads"] for one in pools.info())
        return stage.batches(number)

    if not (pools := ThreadpoolController().select(threading_layer="pthreads")).info():
        pytest.skip("NumPy's BLAS has no threads of its own here")
    with pools.limit(limits=2):
        train(replace(stage, batches=batches), Run())
        assert set(counts) == {1} and {one["num_threads"] for one in pools.info()} == {2}
