import html
import json
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from fewbox import FewboxError
from fewbox.cli import app
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import find_frame
from fewbox.geometry.scan import Scan
from fewbox.io.folder import list_scans
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.metrics import score
from fewbox.view.cloud import make_cloud
from fewbox.view.page import save_page
from fewbox.view.picture import save_picture
from fewbox.view.render import aim, direction
from fewbox.view.report import save_report, worst_mistakes
from fewbox.view.show import show
from fewbox.view.style import BACKGROUND, Palette

AWKWARD = "</script><b>$x^$ 椅子"
UPRIGHT = {"up": "z", "units": "m"}


def room(ceiling=False):
    rng = np.random.default_rng(0)
    floor = rng.uniform([0, 0, 0], [4, 3, 0], (3000, 3))
    wall = rng.uniform([0, 3, 0], [4, 3, 2.5], (1500, 3))
    seat = rng.uniform([0.7, 0.7, 0.8], [1.3, 1.3, 0.8], (300, 3))
    return np.concatenate([floor, wall, seat, *([np.add(floor, [0, 0, 2.5])] if ceiling else [])])


def boxes_at(xs, labels, scores=None):
    return Boxes.from_rows([[x, 1, 0.4, 0.6, 0.6, 0.8, 0] for x in xs], labels, scores)


def scene_of(page):
    return json.loads(re.search(r'id="scene">(.*?)</script>', page)[1])


def share_in(image, color):
    return (np.abs(np.asarray(Image.open(image).convert("RGB"), int) - color).max(2) < 6).mean()


def test_a_picture_is_the_same_whatever_the_units_and_offset(tmp_path):
    boxes, offset = boxes_at([1], [AWKWARD], [0.9]), np.array([5e9, 4e8, 0])
    save_picture(tmp_path / "m.png", room(), boxes, **UPRIGHT)
    save_picture(
        tmp_path / "mm.png", 1000 * room() + offset, boxes.scaled(1000).moved(offset), up="z", units="mm"
    )
    one, other = (np.asarray(Image.open(tmp_path / name), int) for name in ("m.png", "mm.png"))
    assert np.abs(one - other).mean() < 0.5
    assert share_in(tmp_path / "m.png", BACKGROUND) < 0.8
    assert share_in(tmp_path / "m.png", Palette()["any"]) > 0.002


@pytest.mark.parametrize("count", [0, 1, 7])
@pytest.mark.parametrize("save", [save_picture, save_page])
def test_next_to_nothing_still_draws(tmp_path, save, count):
    save(tmp_path / "out", Scan(room()[:count]), Boxes.empty(), **UPRIGHT)
    assert (tmp_path / "out").stat().st_size > 1000


def test_the_ceiling_goes_but_not_the_points_of_a_box_on_it():
    scan = Scan(room(ceiling=True))
    frame = find_frame(scan, **UPRIGHT)
    lamp = frame.boxes_to_model(Boxes.from_rows([2, 1, 2.4, 0.5, 0.5, 0.4, 0], ["lamp"]))
    shown = make_cloud(scan, frame, 50_000, lamp).points
    high = shown[frame.points_to_scan(shown)[:, 2] > 2.2]
    assert len(high) > 20 and lamp.contains(high).all()


@given(st.integers(0, 99), st.floats(-3, 3), st.floats(0, 1.5))
def test_the_camera_sees_everything_and_wastes_no_room(seed, azimuth, elevation):
    points = np.random.default_rng(seed).normal(0, [3, 1, 0.3], (20, 3))
    eye, target = aim(points, azimuth, elevation, (0.5, 0.3))
    forward, right = -direction(azimuth, elevation), direction(azimuth + np.pi / 2, 0)
    seen = (points - eye) @ np.array([right, np.cross(forward, right), forward]).T
    assert 0.9 < np.abs(seen[:, :2] / seen[:, 2:] / (0.5, 0.3)).max() <= 1
    assert np.cross(target - eye, forward) == pytest.approx([0, 0, 0], abs=1e-9)


def test_the_page_draws_offline_and_names_stay_text(tmp_path):
    driving = pytest.importorskip("speed.studio_page", reason="needs playwright")
    if not driving.CHROMIUM:
        pytest.skip("Chromium is not installed")
    save_page(tmp_path / "a.html", Scan(room(), name="<i>.ply"), boxes_at([1], [AWKWARD], [0.6]), **UPRIGHT)
    with driving.chromium() as browser:
        page, events = browser.new_page(viewport={"width": 700, "height": 500}, offline=True), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.goto((tmp_path / "a.html").as_uri())
        assert page.inner_text("h1") == "<i>.ply"
        assert page.inner_text("#classes") == f"1 {AWKWARD}"
        page.add_style_tag(content="aside, footer { opacity: 0 }")
        for least in ("0.5", "0.7"):
            page.fill("#score", least)
            page.wait_for_function(f"() => document.querySelector('output').value == {least}")
            page.screenshot(path=tmp_path / f"{least}.png")
    assert events == [(tmp_path / "a.html").as_uri()]
    assert share_in(tmp_path / "0.7.png", BACKGROUND) < 0.9
    assert share_in(tmp_path / "0.5.png", Palette()["any"]) > 0.002
    assert share_in(tmp_path / "0.7.png", Palette()["any"]) == 0


def test_show_opens_the_browser_on_a_page(monkeypatch, tmp_path):
    opened = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    path = show(room(), boxes_at([1], ["chair"]), **UPRIGHT)
    assert opened == [path.as_uri()]
    assert scene_of(path.read_text("utf-8"))["boxes"][0]["label"] == "chair"


def test_show_stays_in_a_notebook(monkeypatch):
    cells = []
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(display=lambda data, raw: cells.append(data))
    )
    assert show(room(), boxes_at([1], [AWKWARD]), **UPRIGHT) is None
    page = html.unescape(re.search(r'srcdoc="([^"]*)"', cells[0]["text/html"])[1])
    assert scene_of(page)["boxes"][0]["label"] == AWKWARD


def test_the_command_takes_the_labels_beside_the_scan(tmp_path):
    write_ply(tmp_path / "room.ply", room())
    write_labels(tmp_path / "room.json", Labels(boxes_at([1, 2], ["chair", "bin"])))
    command = ["view", str(tmp_path / "room.ply"), "--up", "z", "--units", "m", "--out"]
    assert CliRunner().invoke(app, [*command, str(tmp_path / "room.html")]).exit_code == 0
    assert len(scene_of((tmp_path / "room.html").read_text("utf-8"))["boxes"]) == 2
    assert isinstance(CliRunner().invoke(app, [*command, str(tmp_path / "room.json")]).exception, FewboxError)


def test_mistakes_are_ranked_and_explained():
    targets = [boxes_at([0, 1, 2, 3], ["chair", "chair", "chair", "bin"])]
    found = [boxes_at([0, 0, 1, 3, 3, 9], ["chair"] * 4 + ["bin", "chair"], [0.9, 0.7, 0.02, 0.8, 0.9, 0.6])]
    worst = worst_mistakes(score(targets, found), found, targets)
    assert [(mistake.box, mistake.description) for mistake in worst["miss"]] == [
        (2, "chair: not found at any score"),
        (1, "chair: found only at score 0.02"),
    ]
    assert [mistake.description for mistake in worst["false-alarm"]] == [
        "chair 0.80: it is labelled bin",
        "chair 0.70: a second box on one object",
        "chair 0.60: nothing is labelled there",
    ]


@pytest.mark.parametrize("found", [boxes_at([30], [AWKWARD], [0.9]), Boxes.empty()])
def test_the_report_holds_its_pictures(tmp_path, found):
    write_ply(tmp_path / "room.ply", room())
    targets = [boxes_at([1], [AWKWARD])]
    index = save_report(
        tmp_path / "report", list_scans(tmp_path), [found], targets, score(targets, [found]), **UPRIGHT
    )
    page = index.read_text("utf-8")
    pictures = re.findall(r'src="(.*?)"', page)
    assert pictures == ["precision-recall.png", "miss-1.png", "false-alarm-1.png"][: 2 + len(found)]
    assert all(share_in(index.parent / name, BACKGROUND) < 0.999 for name in pictures)
    assert AWKWARD not in page and html.escape(AWKWARD) in page


@pytest.mark.parametrize(("save", "name"), [(save_picture, "room.png"), (save_page, "room.html")])
def test_a_drawing_replaces_an_earlier_one_and_no_other_file(tmp_path, save, name):
    for _ in range(2):
        save(tmp_path / name, room()[:500], Boxes.empty(), **UPRIGHT)
    (tmp_path / name).write_text("a photo")
    with pytest.raises(FewboxError, match=name):
        save(tmp_path / name, room()[:500], Boxes.empty(), **UPRIGHT)
    assert (tmp_path / name).read_text() == "a photo"


def test_a_scan_that_cannot_be_read_costs_the_report_only_its_pictures(tmp_path):
    (tmp_path / "room.ply").touch()
    found, targets = [Boxes.empty()], [boxes_at([1], ["bench"])]
    page = save_report(
        tmp_path / "report", list_scans(tmp_path), found, targets, score(targets, found)
    ).read_text("utf-8")
    assert re.findall(r'src="(.*?)"', page) == ["precision-recall.png"]
