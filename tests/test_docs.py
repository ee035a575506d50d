"""The manual's `sh` and `python` examples run, and its links lead somewhere.

A `text` block is one that installs, serves, runs for hours or needs other people's data. Its commands, and
those quoted in the prose, must at least have real options.
"""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
import typer

import fewbox.teaching
from fewbox.cli import app
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.ops import box_iou

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def code_of(page):
    return "\n".join(re.findall(r"```.*?```|`[^`]+`", page.read_text("utf-8"), re.S))


def by_name(page):
    return page.name


@pytest.fixture
def users_folder(tmp_path, monkeypatch, block_scene):
    @dataclass(frozen=True)
    class Brief(fewbox.teaching.Recipe):
        steps: int = 1

    monkeypatch.setattr(fewbox.teaching, "Recipe", Brief)
    monkeypatch.chdir(tmp_path)
    labelled = {"labelled/room.ply": block_scene(0), "scans/room.ply": block_scene(0)}
    labelled |= {f"scans/{n}.ply": block_scene(n) for n in range(5)}
    for path, scene in labelled.items():
        boxes = replace(scene.boxes, labels=np.array(["sofa", "bed"], object))
        write_ply(tmp_path / path, scene.points)
        write_labels(
            (tmp_path / path).with_suffix(".json"), Labels(boxes[:1] if "labelled" in path else boxes)
        )
    write_ply(tmp_path / "room.ply", block_scene(0).points)
    (tmp_path / "my-models").mkdir()
    trimesh.creation.box((1200, 1500, 800)).export(tmp_path / "my-models/fume_hood.obj")
    return tmp_path


MADE = {
    "README.md": "found/room.json",
    "api.md": "mine.safetensors",
    "benchmarks.md": "runs/pvae-4.md",
    "comparisons.md": "run/model.safetensors",
    "formats.md": "project/labels/room.json",
    "methods.md": "figures/tsne.png",
    "robots.md": "marked/room.ply",
    "simulator.md": "hoods/simulated-0-00003.json",
    "teaching.md": "found/room.json",
    "training.md": "run/model.safetensors",
}
BRIEFLY = {"benchmark": "--batch 2 --seeds 1 --frames 60", "train": "--batch 2"}


def run(lines):
    for line in lines.splitlines():
        program, command, *arguments = shlex.split(line, comments=True)
        assert program == "fewbox"
        assert not app([command, *arguments, *BRIEFLY.get(command, "").split()], standalone_mode=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL and blocks(page, "(?:sh|python)")], ids=by_name
)
def test_examples_run(users_folder, page):
    run(re.sub(r"--scenes \d+", "--scenes 4", "".join(blocks(page, "sh"))))
    for code in blocks(page, "python"):
        exec(code, {})
    assert (users_folder / MADE[page.name]).exists()


def test_the_tutorial_runs_in_an_empty_folder_and_corrects_a_mistake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = {}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", TUTORIAL.read_text("utf-8"), re.M | re.S):
        run(code) if language == "sh" else exec(code, session)
    corrected = read_labels(Path("corrected/simulated-0-00003.json")).boxes
    review = read_labels(Path("project/simulated-0-00003.json"))
    assert (box_iou(corrected.rows, review.boxes.rows) > 0.25).any()
    assert len(review.negatives), "the model no longer makes the mistake that the tutorial shows"
    assert (box_iou(corrected.rows, review.negatives.rows) < 0.5).all()
    assert len(session["found"])


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_every_command_that_is_mentioned_has_its_options(page):
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(r"(?:^ *|`|-m )fewbox ([a-z]+)([^`#\n]*)", code_of(page), re.M):
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
