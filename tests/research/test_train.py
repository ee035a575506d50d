"""`fewbox train` with each of the papers' methods."""

import json
from dataclasses import replace

import pytest
import torch
from typer.testing import CliRunner

from fewbox import Detector, FewboxError, metrics
from fewbox.cli import app
from fewbox.research.data import BenchmarkFolder
from fewbox.research.methods import parse_method
from fewbox.research.recipe import follow
from fewbox.research.task import Task
from fewbox.training.folder import LabelledFolder
from fewbox.training.from_scratch import train_from_scratch
from fewbox.training.loop import Run

UPRIGHT = {"up": "z", "units": "m"}


def train(folder, out, *options):
    arguments = ["train", folder, "--out", out, "--batch", 2, "--up", "z", "--units", "m", *options]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return Detector.load(out / "model.safetensors", "cpu")


@pytest.mark.parametrize("options", [[], ["--novel", "Night Stand, bed", "--shots", 1]])
def test_a_pvae_model_can_be_taught(blocks, write_blocks, tmp_path, options):
    detector = train(blocks, tmp_path / "run", "--method", "pvae", "--scenes", 2, *options)
    if options:
        assert list(json.loads((tmp_path / "run/draw/shots.json").read_text())["shots"]) == [
            "bed",
            "night_stand",
        ]
    examples = write_blocks(tmp_path / "examples", 1, masks=False, classes=("crate",))
    detector.teach(examples, steps=1, **UPRIGHT).save(tmp_path / "taught.safetensors")
    taught = Detector.load(tmp_path / "taught.safetensors", "cpu")
    assert "crate" in taught.detect(examples / "000.ply", 0, **UPRIGHT).labels


def test_default_training_is_the_papers_recipe_with_no_novel_class(blocks):
    folder = LabelledFolder(blocks, "z", "m")
    ours = train_from_scratch(folder, "pvae", 2, 2, Run(seed=3))
    theirs = parse_method("pvae").train(folder, [], 5, "compact", 2, 2, Run(seed=3))
    assert (ours.network.settings, ours.scale) == (theirs.network.settings, theirs.scale)
    torch.testing.assert_close(ours.network.state_dict(), theirs.network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--novel", "piano"], "no box of 'piano'"),
        (["--shots", 2], "needs --novel"),
        (["--novel", "bed", "--shots", 9], "too few"),
        (["--method", "tfa"], "give --novel"),
        (["--backbone", "resnet"], "compact, pointnet2"),
    ],
)
def test_wrong_options_are_named_and_nothing_is_written(blocks, tmp_path, options, cause):
    with pytest.raises(FewboxError, match=cause):
        train(blocks, tmp_path / "run", *options)
    assert not (tmp_path / "run").exists()


def test_a_run_cut_short_in_its_second_stage_resumes_to_the_same_weights(blocks, tmp_path, monkeypatch):
    monkeypatch.setattr("fewbox.training.loop.SECONDS_BETWEEN_CHECKPOINTS", -1)
    folder, method = BenchmarkFolder(blocks), parse_method("protovote:second_stage=0.67")
    job = method.job(Task(folder, range(20), folder.classes, ("bed",), 2, 0), "sunrgbd", "compact", 6, 2)

    def interrupt(stage, done, total):
        if stage == "second stage" and done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        follow(method.recipe, job, Run(tmp_path, progress=interrupt))
    resumed, unbroken = (follow(method.recipe, job, run)[0].network for run in (Run(tmp_path), Run()))
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


@pytest.mark.slow
@pytest.mark.parametrize(("backbone", "passes"), [("compact", 320), ("pointnet2", 480)])
@pytest.mark.parametrize("name", ["votenet", "protovote", "pvae"])
def test_each_method_overfits_a_few_scenes(name, backbone, passes, write_blocks, tmp_path):
    data = BenchmarkFolder(write_blocks(tmp_path, 4, classes=("low", "long", "wide", "tall")))
    # Under AdamW, VoteNet's head sits at chance on classes for its first few hundred steps.
    method = parse_method(f"{name}:optimiser=muon")
    if (name, backbone) == ("pvae", "pointnet2"):  # it reaches an AP25 of 67 in the others' time
        passes = 900
    job = method.job(Task(data, range(4), data.classes, ("tall",), 3, 0), "folder", backbone, passes, 2)
    job = replace(job, protocol=replace(job.protocol, drops=(), copies=1))
    if job.settings.points:
        job = replace(job, settings=replace(job.settings, points=2048))  # which is quicker
    detector = Detector([follow(method.recipe, job, Run())[0]])
    found = [detector.detect(file.path, 0.01, **UPRIGHT) for file in data.files]
    scores = metrics.score([labels.boxes for labels in data.labels], found)
    print(f"{name} on {backbone}: AP25 {scores.ap(0.25):.0f}, novel {scores.ap(0.25, ['tall']):.0f}")
    assert scores.ap(0.25) > 80 and scores.ap(0.25, ["tall"]) > 60
