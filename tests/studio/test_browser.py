"""The page, worked with real mouse and key events. One browser and one server serve nearly all."""

import csv
import io
import json
import os
import shlex
import time
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from fewbox.cli import app
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.metrics import overlaps
from fewbox.studio.app import Studio
from fewbox.studio.kept_model import KEPT_MODEL

driving = pytest.importorskip("speed.studio_page", reason="needs playwright")
pytestmark = pytest.mark.skipif(not driving.CHROMIUM, reason="Chromium is not installed")

NAME = "<img src=x onerror=alert(1)> 箱"


@pytest.fixture(scope="class")
def page():
    with driving.chromium() as browser:
        yield driving.new_page(browser, 860, 720)


@pytest.fixture(scope="class")
def studio(shared_folder):
    studio = Studio(shared_folder, port=0, up="z", units="m")
    yield studio
    studio.close()


@pytest.fixture
def start(page, studio, shared_folder):
    """Loads the page, with only these label files in the folder."""
    tabs = []

    def start(**files):
        for path in shared_folder.glob("*.json"):
            path.unlink()
        for name, labels in files.items():
            write_labels(shared_folder / f"{name}.json", labels)
        studio.project.refresh()
        tabs.append(driving.StudioPage(page, studio))
        return tabs[-1]

    yield start
    assert [error for tab in tabs for error in tab.errors] == []


@pytest.fixture
def tab(start, cartons):
    """With the first carton labelled and selected."""
    tab = start(a=Labels(cartons[:1], complete=False))
    click_on(tab, cartons[:1])
    return tab


@pytest.fixture
def reviewing(start, cartons):
    """With detections of the three cartons in two scans."""
    found = [replace(cartons, scores=np.array(scores)) for scores in ([0.9, 0.6, 0.7], [0.95, 0.8, 0.3])]
    return start(a=Labels(found[0], reviewed=False), b2=Labels(found[1], reviewed=False))


def click_on(tab, box):
    """The middle of its top, in the first scan."""
    frame = tab.studio.teacher.scans.open(tab.studio.project.files[0]).frame
    tab.click(frame.points_to_model(box.center + box.size * [0, 0, 0.48])[0])


def saved(tab, name="a"):
    path = tab.studio.project.folder / f"{name}.json"
    labels = read_labels(path) if path.exists() else None
    return labels if labels and labels.reviewed else Labels(Boxes.empty())


def on_disk(tab, kind="boxes"):
    return [len(getattr(saved(tab, file.name), kind)) for file in tab.studio.project.files]


def faces(boxes, like):
    """(3, 2): where the first box's faces lie along the axes of `like`."""
    along = (boxes.corners[0] - like.center[0]) @ like.axes[0]
    return np.column_stack([along.min(0), along.max(0)])


def current(tab):
    return tab.page.locator("#scans [aria-current=true]").get_attribute("title")


def download(tab, button):
    with tab.page.expect_download() as started:
        tab[button].click()
    return started.value.path().read_bytes()


def look(tab, name):
    if folder := os.environ.get("FEWBOX_SCREENSHOTS"):
        tab.page.screenshot(path=f"{folder}/{name}.png")


def main_loop(tab, cartons):
    """Label, correct, teach, review and finish a scan."""
    tab.type("class", "carton")
    click_on(tab, cartons[:1])
    fitted = saved(tab).boxes
    assert overlaps(fitted, cartons)[0, 0] > 0.7
    tab.drag("side", [0, 0, 1], [0, 0, 1.3])
    assert saved(tab).boxes.size[0, 2] == pytest.approx(1.15 * fitted.size[0, 2], rel=0.03)
    look(tab, "labelled")
    tab.key("Control+z")
    np.testing.assert_allclose(saved(tab).boxes.rows, fitted.rows)
    tab.press("teach")
    tab.wait_for("job", "fine-tuned result")
    tab.studio.teacher.wait()
    tab["score"].press("Home")
    tab.press("open-sheet")
    for button, kind, count in (("accept-chosen", "boxes", 2), ("reject-chosen", "negatives", 1)):
        tab.page.locator("#cards figure").first.click()
        caption = tab["sheet-count"].inner_text().partition("; ")[2]
        look(tab, "sheet")
        tab.press(button)
        assert sum(on_disk(tab, kind)) == count
        tab.page.locator("#sheet-count", has_not_text=caption).wait_for()
    tab.key("Escape", "Control+Enter")
    assert saved(tab).complete and current(tab) == "b"


class TestInChromium:
    def test_a_click_saves_a_box_and_its_name_stays_text(self, start, cartons):
        tab = start()
        tab["class"].fill(NAME)
        click_on(tab, cartons[:1])
        assert overlaps(saved(tab).boxes, cartons)[0, 0] > 0.7 and saved(tab).boxes.labels[0] == NAME
        tab.wait_for("classes", f"1 {NAME}")
        assert tab.page.locator("img").count() == 0
        click_on(tab, Boxes.from_rows([0, -0.3, 0, 0, 0, 0, 0], [""]))
        assert on_disk(tab)[0] == 1 and tab["selection"].is_hidden()

    @pytest.mark.parametrize(
        "views",
        [
            {"scene": (0, 1, 2)},
            pytest.param({"top": (0, 1), "side": (0, 2), "front": (1, 2)}, marks=pytest.mark.slow),
        ],
    )
    def test_each_face_is_pulled_alone(self, tab, cartons, views):
        tab.key("z")
        look(tab, "selected")
        for view, axes in views.items():
            for axis, side in ((axis, side) for axis in axes for side in (-1, 1)):
                before, outward = saved(tab).boxes, side * np.eye(3)[axis]
                tab.drag(view, outward, 1.35 * outward if view == "scene" else 0.8 * outward)
                shifts = (faces(saved(tab).boxes, cartons) - faces(before, cartons)) / before.size[0, axis]
                assert side * shifts[axis, int(side > 0)] == pytest.approx(
                    0.175 if view == "scene" else -0.1, abs=0.04
                )
                assert (np.abs(shifts) > 1e-5).sum() == 1, (view, axis, side)

    def test_a_box_is_slid_turned_flipped_and_nudged(self, tab, cartons):
        tab.drag("top", [0, 0, 0], [0.5, 0, 0])
        np.testing.assert_allclose(faces(saved(tab).boxes, cartons)[0], [-0.04, 0.12], atol=0.003)
        tab.drag("top", [1.4, 0, 0], [0, 2, 0])
        assert saved(tab).boxes.yaw[0] == pytest.approx(0.5 + np.pi / 2, abs=0.03)
        tab.key("g")
        before = saved(tab).boxes
        assert before.yaw[0] == pytest.approx(0.5 - np.pi / 2, abs=0.03)
        tab["side"].hover()
        tab.key("ArrowRight", "ArrowRight", "ArrowDown", "Shift+ArrowLeft")
        step, after = 0.02 * before.size.prod() ** (1 / 3), saved(tab).boxes
        np.testing.assert_allclose(
            (after.center - before.center)[0] @ before.axes[0], [2 * step, 0, -step], atol=1e-6
        )
        assert after.yaw - before.yaw == pytest.approx(np.radians(1))

    def test_escape_cancels_a_drag_and_leaves_the_handles(self, tab, cartons):
        tab.drag("side", [0, 0, 1], [0, 0, 0.5], release=False)
        tab.key("Escape")
        tab.page.mouse.up()
        tab.settle()
        np.testing.assert_allclose(saved(tab).boxes.rows, cartons.rows[:1])
        tab.drag("side", [0, 0, 1], [0, 0, 0.5])
        assert saved(tab).boxes.size[0, 2] == pytest.approx(0.15, abs=0.005)

    def test_a_typed_number_is_one_edit_and_a_bad_one_is_refused(self, tab, cartons):
        tab.type("x", "-0.247")
        assert list(saved(tab).boxes.center[0]) == [-0.247, 0.05, 0.1]
        for text in ("-1", "0", "wide"):
            tab.type("width", text)
            assert (
                tab["message"].inner_text().startswith("Not saved.") and tab["width"].input_value() == "0.07"
            )
        tab.key("Control+z")
        np.testing.assert_allclose(saved(tab).boxes.rows, cartons.rows[:1])
        assert tab["undo"].is_disabled()

    def test_enter_renames_and_a_change_of_case_respells_the_class(self, start, cartons):
        tab = start(a=Labels(cartons[:1]), b2=Labels(cartons[1:]))
        click_on(tab, cartons[:1])
        tab.type("name", "Carton")
        assert [*saved(tab).boxes.labels, *saved(tab, "b2").boxes.labels] == ["Carton"] * 3
        tab.type("name", "crate")
        assert [*saved(tab).boxes.labels, *saved(tab, "b2").boxes.labels] == ["crate", "Carton", "Carton"]

    def test_an_edit_keeps_the_score_the_unknown_keys_and_the_tilt(self, start, cartons, shared_folder):
        tab = start()
        rotation = Rotation.from_euler("xyz", [6, -4, 30], degrees=True).as_matrix()
        box = {"label": "carton", "center": [-0.22, 0.05, 0.1], "size": [0.2, 0.12, 0.25], "score": 0.7}
        box |= {"rotation": rotation.tolist(), "occluded": {"by": "none"}}
        (shared_folder / "a.json").write_text(json.dumps({"boxes": [box], "author": "me"}))
        tab.page.locator('#scene[data-drawn="1"]').wait_for()
        click_on(tab, cartons[:1])
        tab.drag("side", [0, 0, 1], [0, 0, 0.6])
        tab.type("turn", "90")
        document = json.loads((shared_folder / "a.json").read_text())
        (after,) = document["boxes"]
        assert (after["score"], after["occluded"], document["author"]) == (0.7, {"by": "none"}, "me")
        assert after["size"] == pytest.approx([0.2, 0.12, 0.2], abs=0.005)
        assert after["rotation"][2] == pytest.approx(rotation[2], abs=1e-3)
        assert after["rotation"][0][0] == pytest.approx(0, abs=1e-3)

    def test_a_box_is_copied_to_the_next_scan_and_given_the_usual_size(self, tab, cartons):
        tab.key("Control+c", "PageDown")
        tab.key("Control+v")
        np.testing.assert_allclose(saved(tab, "b2").boxes.rows, cartons.rows[:1])
        tab.type("height", "0.05")
        tab.key("u")
        np.testing.assert_allclose(saved(tab, "b2").boxes.size, cartons.size[:1])
        assert faces(saved(tab, "b2").boxes, cartons)[2, 0] == pytest.approx(-0.025, abs=1e-3)  # its bottom
        tab.key("f")
        assert overlaps(saved(tab, "b2").boxes, cartons)[0, 0] > 0.7
        tab.key("Delete")
        assert on_disk(tab) == [1, 0, 0]

    def test_a_failed_save_is_told_and_not_shown(self, tab, cartons, monkeypatch):
        def full(descriptor):
            raise OSError(28, "No space left on device")

        monkeypatch.setattr("os.fsync", full)
        tab.drag("side", [0, 0, 1], [0, 0, 0.5])
        message = tab["message"].inner_text()
        assert message.startswith("Not saved.") and "No space left" in message
        assert tab["height"].input_value() == "0.2"
        np.testing.assert_allclose(saved(tab).boxes.rows, cartons.rows[:1])

    def test_a_scan_that_is_replaced_is_drawn_again_before_it_is_edited(
        self, tab, cartons, table, shared_folder
    ):
        original = (shared_folder / "a.ply").read_bytes()
        try:
            write_ply(shared_folder / "a.ply", table[table[:, 0] < 0])
            tab["selection"].wait_for(state="hidden")
            tab.wait_for_scan()
            click_on(tab, cartons[:1])
            tab.drag("side", [0, 0, 1], [0, 0, 0.5])
            np.testing.assert_allclose(saved(tab).boxes.center[0, :2], cartons.center[0, :2], atol=1e-6)
            assert saved(tab).boxes.size[0, 2] == pytest.approx(0.15, abs=0.005)
        finally:
            (shared_folder / "a.ply").write_bytes(original)

    def test_a_double_click_accepts_one_box(self, reviewing):
        tab = reviewing
        tab.press("review")
        tab["accept"].hover()
        for count in (1, 2):  # slowly enough for the next detection to be selected in between
            tab.page.mouse.down(click_count=count)
            tab.page.mouse.up(click_count=count)
            tab.settle()
        assert on_disk(tab) == [1, 0, 0]
        tab.key("n")
        assert on_disk(tab, "negatives") == [1, 0, 0]

    def test_the_sheet_is_best_first_and_decides_on_many_at_once(self, reviewing):
        tab, cards = reviewing, reviewing.page.locator("#cards figure")
        tab.key("v")
        tab.wait_for("sheet-count", "5 in all")
        assert [text.split()[1] for text in cards.all_inner_texts()] == [
            "0.95",
            "0.90",
            "0.80",
            "0.70",
            "0.60",
        ]
        cards.nth(0).click()
        cards.nth(2).click(modifiers=["Shift"])
        tab.key("y")
        assert on_disk(tab) == [1, 2, 0]
        tab.wait_for("sheet-count", "2 in all")
        tab.key("a", "n")
        assert on_disk(tab, "negatives") == [2, 0, 0]

    def test_accepting_all_in_a_scan_or_the_folder_is_one_step_of_undo(self, reviewing):
        tab = reviewing
        tab.press("accept-all")
        assert on_disk(tab) == [3, 2, 0]
        tab.key("Control+z")
        assert on_disk(tab) == [0, 0, 0]
        tab["scope"].select_option("this scan")
        tab["score"].fill("0.65")
        tab.press("accept-all")
        assert on_disk(tab) == [2, 0, 0]

    def test_done_goes_to_the_next_unfinished_scan_and_can_be_undone(self, start, cartons):
        tab = start(b2=Labels(cartons, complete=True))
        tab.press("next")
        assert saved(tab).complete and current(tab) == "b10"
        tab.wait_for("totals", "2 of 3 scans done")
        tab.key("Control+z")
        assert saved(tab).complete is False and current(tab) == "a"
        tab.press("done")
        assert saved(tab).complete
        tab.key("Control+z")
        assert saved(tab).complete is False and not tab["done"].is_checked()

    def test_the_list_is_in_natural_order_searches_and_follows_the_folder(self, start, shared_folder):
        tab, rows = start(), lambda: tab.page.locator("#scans li:visible")
        assert [row.get_attribute("title") for row in rows().all()] == ["a", "b2", "b10"]
        rows().nth(1).click()
        tab.key("PageDown", "PageDown")  # the list has not kept the keys
        assert current(tab) == "b10"
        (shared_folder / "c.ply").write_bytes(b"ply\ncut off")
        try:
            tab.wait_for("totals", "4 scans done, 1 damaged")
            tab.type("search", "damaged")
            assert rows().count() == 1 and "c.ply" in tab["message"].inner_text()
            tab.key("Control+Enter")
            assert tab["done"].is_disabled() and not (shared_folder / "c.json").exists()
        finally:
            (shared_folder / "c.ply").unlink()

    def test_the_boxes_are_exported_as_a_table_and_as_label_files(self, reviewing, cartons):
        tab = reviewing
        tab["scope"].select_option("this scan")
        tab.press("accept-all")
        tab.page.get_by_text("Export", exact=True).click()
        tab["format"].select_option("sustech")
        assert (
            len(json.loads(zipfile.ZipFile(io.BytesIO(download(tab, "export-boxes"))).read("label/a.json")))
            == 3
        )
        tab["format"].select_option("table")
        tab.press("with-detections")
        boxes, counts = (
            list(csv.DictReader(download(tab, button).decode("utf-8-sig").splitlines()))
            for button in ("export-boxes", "export-counts")
        )
        assert [(row["scan"], row["score"]) for row in boxes] == [("a", "")] * 3 + [
            ("b2", "0.95"),
            ("b2", "0.8"),
        ]
        assert float(boxes[0]["x"]) == cartons.center[0, 0]
        assert [(row["labelled"], row["detected"]) for row in counts] == [("3", "0"), ("0", "2"), ("0", "")]

    def test_the_main_loop_then_a_cancelled_teach_an_export_and_a_restart(
        self, page, folder, cartons, tmp_path
    ):
        studio = Studio(folder, port=0, up="z", units="m", steps=1)
        try:
            tab = driving.StudioPage(page, studio)
            main_loop(tab, cartons)
            kept, studio.teacher.steps = (folder / KEPT_MODEL).read_bytes(), 100_000
            (folder / "stray.json").write_text('{"boxes": []}')
            tab.press("teach")
            tab.wait_for("job", "instant result")
            tab.wait_for("warnings", "stray.json: not used")
            tab.press("cancel")
            tab.wait_for("job", "Cancelled. Showing the fine-tuned result.")
            assert (folder / KEPT_MODEL).read_bytes() == kept

            write_labels(folder / "b.json", Labels(Boxes.empty(), complete=False))
            tab.page.locator("#scans li", has_text="to review", has_not_text="labelled").wait_for()
            tab.page.get_by_text("Export", exact=True).click()
            (tmp_path / "model.safetensors").write_bytes(download(tab, "export-model"))
            waiting, command = tab["waiting"].inner_text(), shlex.split(tab["command"].inner_text())
            shown = page.evaluate("import(new URL('state.js', location)).then(({ state }) => state.boxes)")
        finally:
            studio.close()
        tab.key("Control+Enter")
        assert "nothing more is saved" in tab["lost"].inner_text() and not saved(tab, "b").complete

        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path)
            assert CliRunner().invoke(app, command[1:]).exit_code == 0
        found = read_labels(tmp_path / "found/b.json").boxes
        assert shown and [box["score"] for box in shown] == pytest.approx(list(found.scores))
        np.testing.assert_allclose([box["scanCenter"] for box in shown], found.center, atol=1e-6)

        studio = Studio(folder, port=0, up="z", units="m")
        try:
            tab = driving.StudioPage(page, studio)
            tab["score"].press("Home")
            tab.wait_for("waiting", waiting)
            assert not tab.errors
        finally:
            studio.close()

    def test_outdoors_a_car_is_fitted_colours_change_and_the_view_refines(self, page, tmp_path, hillside):
        points, objects = hillside
        dense = np.repeat(points, 130_000 // len(points) + 1, axis=0)
        dense += np.random.default_rng(0).normal(0, 0.005, dense.shape)
        write_ply(tmp_path / "a.ply", dense, intensity=np.abs(dense[:, 1]))
        studio = Studio(tmp_path, port=0, up="z", units="m")
        try:
            tab = driving.StudioPage(page, studio)
            tab.type("class", "car")
            click_on(tab, objects[:1])
            assert overlaps(saved(tab).boxes, objects)[0, 0] > 0.5
            tab.page.get_by_text("View", exact=True).click()
            tab.key("z")
            tab["scene"].hover()
            page.mouse.wheel(0, -400)
            tab.wait_for("shown", "round the camera's target")
            look(tab, "outdoors")
            assert tab["mode"].input_value() == "Height above ground"
            picture = "document.querySelector('#scene canvas').toDataURL()"
            before, deadline = page.evaluate(picture), time.monotonic() + 120
            tab["mode"].select_option("Intensity")
            while page.evaluate(picture) == before:
                assert time.monotonic() < deadline
        finally:
            studio.close()
