import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.metrics import overlaps
from fewbox.studio.project import Change, Mark, Project
from fewbox.studio.teacher import Teacher

Z_UP = Frame(np.eye(3), np.zeros(3))


def saved(folder):
    return read_labels(folder / "a.json").boxes


def label_at(x, name="carton"):
    return Mark("label", Boxes.from_rows([x, 0, 0, 0.1, 0.1, 0.1, 0], [name]))


def test_a_click_saves_a_box_and_does_not_call_the_scan_complete(folder, new_editor, click, cartons):
    assert click(new_editor(), cartons.center[0])
    assert overlaps(saved(folder), cartons)[0, 0] > 0.8
    assert read_labels(folder / "a.json").complete is False


def test_boxes_are_saved_in_the_scans_own_axes_and_units(folder, table, new_editor, click, cartons):
    turn, offset = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), np.array([5e4, 0, -2e4])
    write_ply(folder / "a.ply", 1000 * table @ turn.T + offset)
    center = 1000 * turn @ cartons.center[0] + offset
    click(new_editor("y", "mm"), center)
    box = saved(folder)[0]
    assert box.center == pytest.approx(center, abs=8)
    assert box.size == pytest.approx(1000 * cartons.size[0], abs=12)
    assert box.rotation[:, 2] == pytest.approx([0, 1, 0], abs=0.01)


def test_a_label_with_a_yaw_alone_keeps_its_shape_on_a_y_up_scan(folder, table, new_editor, click, cartons):
    turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    write_ply(folder / "a.ply", table @ turn.T)
    write_labels(folder / "a.json", Labels(replace(cartons[:1], center=cartons.center[:1] @ turn.T)))
    editor = new_editor("y")
    click(editor, turn @ cartons.center[2])
    np.testing.assert_allclose(saved(folder).corners[0], cartons.corners[0] @ turn.T, atol=1e-6)
    click(editor, turn @ cartons.center[0])
    editor.delete()
    editor.undo()
    np.testing.assert_allclose(saved(folder).corners[-1], cartons.corners[0] @ turn.T, atol=1e-6)


def test_a_click_on_a_box_selects_it_and_one_on_the_table_selects_nothing(folder, new_editor, click, cartons):
    editor = new_editor()
    click(editor, cartons.center[0])
    assert not click(editor, [0, 0.3, 0])
    assert editor.selected is None
    assert click(editor, cartons.center[0])
    assert len(saved(folder)) == 1
    assert click(editor, [0, 0.3, 0], always_add=True)
    assert len(saved(folder)) == 2


def test_every_edit_can_be_undone_and_redone(folder, new_editor, click, cartons):
    editor, states = new_editor(), [[]]
    edits = [
        lambda: click(editor, cartons.center[0]),
        lambda: editor.reshape(np.array([0.1, 0.2, 0.3, 0.4, 0.3, 0.2, 1.0])),
        lambda: editor.rename("箱 <b>"),
        lambda: click(editor, cartons.center[2]),
        editor.delete,
    ]

    def state():
        return json.loads((folder / "a.json").read_bytes())["boxes"]

    for edit in edits:
        edit()
        assert state() != states[-1]
        states.append(state())
    for expected in states[-2::-1]:
        editor.undo()
        assert state() == expected
    assert editor.undo() is None
    for expected in states[1:]:
        editor.redo()
        assert state() == expected


def test_a_class_keeps_its_first_spelling(folder, new_editor, click, cartons):
    editor = new_editor()
    click(editor, cartons.center[0], "milk carton")
    click(editor, cartons.center[2], " Milk_Carton ")
    assert list(saved(folder).labels) == ["milk carton"] * 2


@pytest.mark.parametrize("name", ["", "  ", "x" * 500, "bell\a"])
def test_a_name_that_could_not_be_read_back_is_refused(folder, new_editor, click, cartons, name):
    editor = new_editor()
    click(editor, cartons.center[0])
    with pytest.raises(FewboxError):
        editor.rename(name)
    assert list(saved(folder).labels) == ["carton"]


def test_two_tabs_keep_each_others_edits(folder, new_editor, click, cartons):
    one, other = new_editor(), new_editor()
    click(one, cartons.center[0], "mine")
    click(other, cartons.center[2], "theirs")
    one.rename("still mine")
    assert list(saved(folder).labels) == ["still mine", "theirs"]
    one.undo(), one.undo()
    assert list(saved(folder).labels) == ["theirs"]
    click(one, cartons.center[2])
    other.rename("renamed")
    with pytest.raises(FewboxError, match="changed elsewhere"):
        one.delete()
    assert list(saved(folder).labels) == ["renamed"]


def test_edits_at_the_same_moment_all_arrive(folder):
    project = Project(folder)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: project.apply(Change(project.files[0], None, label_at(x), Z_UP)), range(24)))
    assert sorted(saved(folder).center[:, 0]) == list(range(24))


def test_what_another_program_wrote_meanwhile_is_kept(folder):
    project = Project(folder)
    project.apply(Change(project.files[0], None, label_at(0), Z_UP))
    box = {"label": "typed", "center": [9, 9, 9], "size": [1, 1, 1]}
    (folder / "a.json").write_text(json.dumps({"boxes": [box], "complete": True}))
    project.apply(Change(project.files[0], None, label_at(1), Z_UP))
    assert list(saved(folder).labels) == ["typed", "carton"]
    assert read_labels(folder / "a.json").complete


def test_a_damaged_label_file_is_never_written_over(folder):
    (folder / "a.json").write_text('{"boxes": [{"label": "cut o')
    project = Project(folder)
    with pytest.raises(FewboxError, match=r"a\.json"):
        project.apply(Change(project.files[0], None, label_at(0), Z_UP))
    assert (folder / "a.json").read_text() == '{"boxes": [{"label": "cut o'


ENDLESS_EDITS = """
import itertools, sys
import numpy as np
from fewbox.geometry.frame import Frame
from fewbox.geometry.boxes import Boxes
from fewbox.studio.project import Change, Mark, Project
project = Project(sys.argv[1])
for x in itertools.count():
    box = Boxes.from_rows([x, 0, 0, 1, 1, 1, 0], ["a"])
    project.apply(Change(project.files[0], None, Mark("label", box), Frame(np.eye(3), np.zeros(3))))
    print(x, flush=True)
"""


@pytest.mark.parametrize("delay", [0.0, 0.013, 0.05])
def test_a_kill_in_the_middle_of_edits_loses_none_that_was_saved(folder, delay):
    with subprocess.Popen([sys.executable, "-c", ENDLESS_EDITS, folder], stdout=subprocess.PIPE) as editing:
        editing.stdout.readline()
        time.sleep(delay)
        editing.send_signal(signal.SIGKILL)
        confirmed = 1 + len(editing.stdout.readlines())
    assert list(saved(folder).center[:confirmed, 0]) == list(range(confirmed))
    assert [file.name for file in Project(folder).files] == ["a", "b"]


ENDLESS_TEACH = """
import sys
from fewbox.studio.project import Project
from fewbox.studio.teacher import Detector, Teacher
teacher = Teacher(Project(sys.argv[1]), Detector.load(), None, "z", "m", steps=100_000)
teacher.on_findings = lambda: print(teacher.status, flush=True)  # just before the model is written
teacher.teach()
teacher.wait()
"""


def test_a_kill_in_the_middle_of_a_teach_loses_no_label(folder, new_editor, click, cartons, detector):
    click(new_editor(), cartons.center[0])
    before = (folder / "a.json").read_bytes()
    with subprocess.Popen([sys.executable, "-c", ENDLESS_TEACH, folder], stdout=subprocess.PIPE) as teaching:
        status = teaching.stdout.readline()
        teaching.kill()
    assert b"busy=True" in status
    assert (folder / "a.json").read_bytes() == before
    assert Teacher(Project(folder), detector, None, "z", "m").project.classes() == {"carton": 1}


@given(st.integers(0, 2), st.sampled_from([1, -1]), st.floats(-3, 3), st.tuples(*[st.floats(-2, 2)] * 3))
def test_pulling_a_face_leaves_the_opposite_one(axis, side, yaw, to):
    handles = pytest.importorskip("fewbox.studio.handles")
    row = np.array([0.1, 0.2, 0.3, 0.6, 0.5, 0.4, yaw])
    before, after = (
        Boxes.from_rows(r, ["a"]) for r in (row, handles.pull_face(row, axis, side, np.array(to)))
    )
    outward = side * before.axes[0, :, axis]
    old, new = before.corners[0] @ outward, after.corners[0] @ outward
    assert new.min() == pytest.approx(old.min())
    assert new.max() == pytest.approx(max(to @ outward, old.min()), abs=0.003)
