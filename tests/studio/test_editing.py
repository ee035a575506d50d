import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fewbox import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.metrics import overlaps
from fewbox.studio.annotations import Annotation, reshaped, tilts
from fewbox.studio.editor import Editor
from fewbox.studio.project import Change, Project

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def saved(folder):
    return read_labels(folder / "a.json").boxes


def entries(folder):
    return json.loads((folder / "a.json").read_bytes())["boxes"]


def add_at(project, x):
    label = Annotation("label", Boxes.from_rows([x, 0, 0, 0.1, 0.1, 0.1, 0], ["carton"]))
    project.apply(Change(project.files[0], ((None, label),)))


def test_a_click_saves_a_box_and_does_not_call_the_scan_complete(folder, editor, click, cartons):
    assert click(editor, 0)
    assert overlaps(saved(folder), cartons)[0, 0] > 0.8
    assert read_labels(folder / "a.json").complete is False


def test_boxes_are_saved_in_the_scans_own_axes_and_units(folder, table, new_teacher, click, cartons):
    def move(points):
        return 1000 * points @ Y_UP.T + [5e4, 0, -2e4]

    write_ply(folder / "a.ply", move(table))
    click(Editor(new_teacher("y", "mm"), 1), 0, move=move)
    box = saved(folder)[0]
    assert box.center == pytest.approx(move(cartons.center[0]), abs=8)
    assert box.size == pytest.approx(1000 * cartons.size[0], abs=12)
    assert box.rotation[:, 2] == pytest.approx([0, 1, 0], abs=0.01)


def test_a_label_with_a_yaw_alone_keeps_its_shape_on_a_y_up_scan(folder, table, new_teacher, click, cartons):
    write_ply(folder / "a.ply", table @ Y_UP.T)
    write_labels(folder / "a.json", Labels(replace(cartons[:1], center=cartons.center[:1] @ Y_UP.T)))
    editor = Editor(new_teacher("y"), 1)
    file = editor.project.files[0]
    editor.delete(file, editor.annotations(file)[0])
    editor.undo()
    click(editor, 2, move=lambda point: Y_UP @ point)
    editor.rename(file, editor.annotations(file)[0], "Carton")
    np.testing.assert_allclose(saved(folder).corners[0], cartons.corners[0] @ Y_UP.T, atol=1e-6)


def test_the_table_gets_a_box_only_by_force(folder, editor, click):
    assert click(editor, [0, 0.3, 0]) is None and not (folder / "a.json").exists()
    assert click(editor, [0, 0.3, 0], force=True) and len(saved(folder)) == 1


def test_every_edit_can_be_undone_and_redone(folder, editor, file, click):
    states = [[]]
    edits = [
        lambda _: click(editor, 0),
        lambda box: editor.reshape(file, box, np.array([0.1, 0.2, 0.3, 0.4, 0.3, 0.2, 1.0])),
        lambda box: editor.rename(file, box, "箱 <b>"),
        lambda _: click(editor, 2),
        lambda box: editor.paste(file, box.box),
        lambda box: editor.delete(file, box),
    ]
    box = None
    for edit in edits:
        box = edit(box)
        assert entries(folder) != states[-1]
        states.append(entries(folder))
    for expected in states[-2::-1]:
        editor.undo()
        assert entries(folder) == expected
    assert editor.undo() == []
    for expected in states[1:]:
        editor.redo()
        assert entries(folder) == expected


def test_extra_keys_follow_their_own_box_through_a_long_move_and_a_deletion(folder, editor, file):
    first, second = (
        {"label": "a", "center": [x, 0, 0], "size": [1, 1, 1], "yaw": 0, "id": x} for x in (0, 5)
    )
    (folder / "a.json").write_text(json.dumps({"boxes": [first | {"score": 0.4}, second]}))
    moved = editor.move_to(file, editor.annotations(file)[0], np.array([5.1, 0, 0]))
    expected = [first | {"score": 0.4, "center": [5.1, 0, 0]}, second]
    assert entries(folder) == expected
    editor.delete(file, moved)
    assert entries(folder) == [second]
    editor.undo()
    assert entries(folder) == expected[::-1]


@pytest.mark.parametrize("angles", [(8, -5, 30), (85, 10, -40), (3, 100, 0), (175, 4, 20)])
def test_a_tilted_box_is_shown_and_reshaped_as_the_solid_that_it_is(angles):
    frame = Frame(np.eye(3), np.ones(3))
    rotation = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()[None]
    box = replace(Boxes.from_rows([1, 2, 3, 4, 5, 6, 0], ["a"]), rotation=rotation)
    upright = frame.boxes_to_model(box)
    shown = replace(upright, rotation=upright.axes @ tilts(box, frame)).moved(frame.origin)
    np.testing.assert_allclose(np.sort(shown.corners, 1), np.sort(box.corners, 1), atol=1e-9)
    np.testing.assert_allclose(reshaped(box, upright.rows[0], frame).corners, box.corners, atol=1e-9)


def test_respelling_a_tilted_label_tilts_no_other_box(folder, editor, file, cartons):
    tilted = replace(cartons[:1], rotation=Rotation.from_euler("x", [[0.3]]).as_matrix())
    write_labels(folder / "a.json", Labels(tilted, negatives=cartons[1:]))
    editor.rename(file, editor.annotations(file)[0], "Carton")
    after = read_labels(folder / "a.json")
    assert list(after.negatives.labels) == ["Carton"] * 2 and after.negatives.rotation is None
    np.testing.assert_allclose(after.boxes.corners, tilted.corners, atol=1e-8)


def test_a_class_keeps_its_first_spelling(folder, editor, click):
    click(editor, 0, "milk carton")
    click(editor, 2, " Milk_Carton ")
    assert list(saved(folder).labels) == ["milk carton"] * 2


@pytest.mark.parametrize("name", ["", "  ", "x" * 500, "bell\a"])
def test_a_name_that_could_not_be_read_back_is_refused(folder, editor, file, name):
    add_at(editor.project, 0)
    with pytest.raises(FewboxError):
        editor.rename(file, editor.annotations(file)[0], name)
    assert list(saved(folder).labels) == ["carton"]


def test_two_tabs_keep_each_others_edits(folder, teacher, file, click):
    one, other = Editor(teacher, 1), Editor(teacher, 1)
    mine, theirs = click(one, 0, "mine"), click(other, 2, "theirs")
    one.rename(file, mine, "still mine")
    assert list(saved(folder).labels) == ["still mine", "theirs"]
    one.undo(), one.undo()
    assert list(saved(folder).labels) == ["theirs"]
    other.rename(file, theirs, "renamed")
    with pytest.raises(FewboxError, match="changed elsewhere"):
        one.delete(file, theirs)
    assert list(saved(folder).labels) == ["renamed"]


def test_edits_at_the_same_moment_all_arrive(folder):
    project = Project(folder)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: add_at(project, x), range(24)))
    assert sorted(saved(folder).center[:, 0]) == list(range(24))


def test_what_another_program_wrote_meanwhile_is_kept(folder):
    project = Project(folder)
    add_at(project, 0)
    box = {"label": "typed", "center": [9, 9, 9], "size": [1, 1, 1]}
    (folder / "a.json").write_text(json.dumps({"boxes": [box], "complete": True}))
    add_at(project, 1)
    assert list(saved(folder).labels) == ["typed", "carton"]
    assert read_labels(folder / "a.json").complete


def test_a_damaged_label_file_is_never_written_over(folder):
    (folder / "a.json").write_text('{"boxes": [{"label": "cut o')
    with pytest.raises(FewboxError, match=r"a\.json"):
        add_at(Project(folder), 0)
    assert (folder / "a.json").read_text() == '{"boxes": [{"label": "cut o'


def test_a_damaged_scan_cannot_be_called_complete(folder, editor, file):
    (folder / "a.ply").write_bytes(b"ply\ncut off")
    with pytest.raises(FewboxError, match=r"a\.ply"):
        editor.set_complete(file, True)
    assert not (folder / "a.json").exists()


ENDLESS_EDITS = """
import itertools, sys
from fewbox.geometry.boxes import Boxes
from fewbox.studio.project import Annotation, Change, Project
project = Project(sys.argv[1])
for x in itertools.count():
    label = Annotation("label", Boxes.from_rows([x, 0, 0, 1, 1, 1, 0], ["a"]))
    project.apply(Change(project.files[0], ((None, label),)))
    print(x, flush=True)
"""


@pytest.mark.parametrize("delay", [0.013, *(pytest.param(one, marks=pytest.mark.slow) for one in (0, 0.05))])
def test_a_kill_in_the_middle_of_edits_loses_none_that_was_saved(folder, delay):
    with subprocess.Popen([sys.executable, "-c", ENDLESS_EDITS, folder], stdout=subprocess.PIPE) as editing:
        editing.stdout.readline()
        time.sleep(delay)
        editing.send_signal(signal.SIGKILL)
        confirmed = 1 + len(editing.stdout.readlines())
    assert list(saved(folder).center[:confirmed, 0]) == list(range(confirmed))
    assert [file.name for file in Project(folder).files] == ["a", "b"]
