"""`fewbox benchmark`: its tables, its resuming and its report."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from fewbox import Detector, FewboxError
from fewbox.cli import app
from fewbox.common.progress import silent
from fewbox.research import trial
from fewbox.research.data import BenchmarkFolder
from fewbox.research.fs_sim import FRAMES
from fewbox.research.locate import find_data
from fewbox.research.methods import parse_method
from fewbox.research.published import PRINTED
from fewbox.research.report import markdown, summarise
from fewbox.research.splits import SCANNET_CLASSES, SUNRGBD_CLASSES, find_split
from fewbox.research.tables import TABLES, find_table

pytestmark = pytest.mark.usefixtures("few_seeds")

TINY = ["--scenes", "2", "--batch", "2", "--seeds", "1", "--device", "cpu"]


def benchmark(*arguments):
    return CliRunner().invoke(app, ["benchmark", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, write_blocks):
    """The options that give toy folders for both data sets."""
    options = []
    for name, classes, count in (("SUN RGB-D", SUNRGBD_CLASSES, 18), ("ScanNet", SCANNET_CLASSES, 30)):
        folder = tmp_path_factory.mktemp("prepared")
        (folder / "source.txt").write_text(f"raw {name}\n")
        write_blocks(folder / "train", count, classes=classes, oriented=name != "ScanNet")
        write_blocks(folder / "val", 1 + (name == "ScanNet"), classes=classes, oriented=name != "ScanNet")
        options += ["--data", folder]
    return options


@pytest.fixture(scope="module")
def shared_out(tmp_path_factory):
    """Tables share the runs that they have in common."""
    return tmp_path_factory.mktemp("tables")


@pytest.mark.parametrize("name", TABLES)
def test_every_table_runs_at_a_tiny_budget(name, prepared, shared_out):
    text = benchmark(
        "--table", name, "--split", "fs-sunrgbd", "--shots", 1, "--out", shared_out, *prepared, *TINY
    )
    cells = json.loads((shared_out / f"{name}.json").read_text())["cells"]
    assert [cell["method"] for cell in cells] == find_table(name).rows
    assert all(0 <= cell[group]["AP25"]["mean"] <= 100 for cell in cells for group in ("novel", "base"))
    assert text == (shared_out / f"{name}.md").read_text("utf-8") and "not run" not in text


@pytest.mark.slow
@pytest.mark.parametrize("backbone", ["compact", "pointnet2"])
def test_every_cell_of_every_table_runs_on_its_own_data_set(backbone, prepared, tmp_path):
    for name in PRINTED:
        assert "not run" not in benchmark(
            "--table", name, "--backbone", backbone, "--out", tmp_path, *prepared, *TINY
        )


def test_scannet_has_a_second_stage_support_tokens_and_unturned_boxes(prepared, tmp_path, block_scene):
    options = ["--split", "fs-scannet-2", "--shots", 1, "--method", "protovote:second_stage=0.5"]
    benchmark(*options, "--out", tmp_path, *prepared, *TINY, "--scenes", 4)
    (folder,) = (tmp_path / "runs/fs-scannet-2").iterdir()
    assert {path.stem for path in folder.glob("*.jsonl")} == {"training", "second stage"}
    detector = Detector.load(folder / "model.safetensors", "cpu")
    refiner = detector.submodels[0].network.proposal_refiner
    assert refiner.tokens.shape[:2] == (6, 1) and (refiner.tokens != refiner.filler).any()
    found = detector.detect(block_scene(0).points, 0, up="z", units="m")
    assert len(found) and np.ptp(np.cos(4 * found.yaw)) < 1e-6


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_fs_sim_is_made_once_and_each_seed_runs(tmp_path, jobs):
    options = [
        "--frames",
        10,
        "--shots",
        1,
        "--method",
        "votenet:optimiser=adamw:copies=1",
        "--out",
        tmp_path,
    ]
    assert "| 2 |" in benchmark(*options, *TINY, "--seeds", 2, "--jobs", jobs)
    train, test = (BenchmarkFolder(tmp_path / "fs-sim" / part) for part in ("train", "val"))
    assert (len(train.files), len(test.files), set(train.classes)) == (10, 5, set(SUNRGBD_CLASSES))
    scene = train.whole(0)
    assert scene.boxes.contains(scene.points, 0.15)[0, scene.instance_ids == 0].mean() > 0.9
    with pytest.raises(FewboxError, match="already holds FS-Sim of 10"):
        benchmark(*options, *TINY, "--frames", 12)


def test_a_failed_run_stops_no_other_and_the_same_command_finishes_it(prepared, tmp_path, monkeypatch):
    options = [
        "--split",
        "fs-sunrgbd",
        "--shots",
        1,
        "--method",
        "votenet",
        "--method",
        "pvae",
        "--out",
        tmp_path,
    ]
    scored, score = [], trial.score_submodel

    def failing_first(submodel, *rest):
        scored.append(submodel.network.settings.seed_refiner)
        if len(scored) == 1:
            raise RuntimeError("out of memory")
        return score(submodel, *rest)

    monkeypatch.setattr(trial, "score_submodel", failing_first)
    with pytest.raises(FewboxError, match=r"1 runs failed.*out of memory"):
        benchmark(*options, *prepared, *TINY)
    assert (tmp_path / "main.md").read_text("utf-8").count("not run") == 1
    assert "not run" not in benchmark(*options, *prepared, *TINY)
    assert scored == ["none", "vae", "none"]
    with pytest.raises(FewboxError, match="other options"):
        benchmark(*options, *prepared, *TINY, "--scenes", 4)


def test_validation_neither_trains_on_its_scans_nor_reads_the_test_set(prepared, tmp_path):
    data = shutil.copytree(prepared[1], tmp_path / "data", ignore=shutil.ignore_patterns("val"))
    options = ["--split", "fs-sunrgbd", "--shots", 1, "--method", "votenet", "--data", data, "--validate"]
    assert "not run" not in benchmark(*options, "--out", tmp_path / "out", *TINY)
    job = trial.Trial(
        "votenet", "fs-sunrgbd", 1, 0, trial.Options(validate=True), data / "train", tmp_path
    ).job()
    assert {entry.scan for entry in job.scenes.entries} == set(range(18)) - {0, 7, 14}


def test_validation_frames_of_fs_sim_feature_every_class_alike():
    featured = np.arange(0, FRAMES, trial.HELD_OUT_EVERY) % len(SUNRGBD_CLASSES)
    assert np.ptp(np.bincount(featured, minlength=len(SUNRGBD_CLASSES))) <= 1


def test_the_report_has_means_spreads_published_figures_and_a_mark_for_unconverged_runs():
    table = find_table("pvae-4").with_shots([5])
    shared = {"split": "fs-scannet-1", "shots": 5, "base": [50, None], "training_seconds": 9}
    runs = [
        {"method": "pvae", "novel": [30, 10], "last_fall": 0.004, **shared},
        {"method": "pvae", "novel": [34, 10], "last_fall": -0.002, **shared},
        {"method": "votenet", "novel": [20, 5], "last_fall": 0.2, **shared},
    ]
    text = markdown(table, summarise(table, runs))
    assert "| `pvae` | 32.0 ± 2.8 | 10.0 ± 0.0 | - | - | 32.84/22.39, 58.16/32.69 base | 2 | 9 s |" in text
    assert (
        "| `votenet` † | 20.0 | 5.0 | - | - | 28.63/15.69, " in text
    )  # this paper's baseline, not the other's


def test_every_printed_row_has_a_figure_for_each_column():
    for table in PRINTED.values():
        assert all(len(figures.split()) == len(table.columns) for figures in table.rows.values())


@pytest.mark.parametrize(
    "text",
    ["voteNet", "pvae:size=3", "pvae:bank_size=many", "pvae:seeds=big", "pvae:rate=nan", "pvae:momentum=2"],
)
def test_a_wrong_method_is_refused(text):
    with pytest.raises(FewboxError):
        parse_method(text)


def test_the_fs3d_release_is_used_only_for_the_split_that_its_shots_belong_to(tmp_path, write_blocks):
    first = find_split("fs-scannet-1")
    write_blocks(tmp_path / "train-1-shot", 10, classes=first.novel + first.base * 2)
    (tmp_path / "source.txt").write_text("ScanNet prepared by FS3D")
    found = find_data([("fs-scannet-1", 1)], [tmp_path], tmp_path, None, silent)
    assert found == {("fs-scannet-1", 1): tmp_path / "train-1-shot"}
    with pytest.raises(FewboxError, match="fs-scannet-2 at K = 1 needs ScanNet"):
        find_data([("fs-scannet-2", 1)], [tmp_path], tmp_path, None, silent)


def test_a_table_without_its_data_says_what_to_prepare(tmp_path):
    with pytest.raises(FewboxError, match="needs ScanNet"):
        benchmark("--table", "pvae-4", "--out", tmp_path)
