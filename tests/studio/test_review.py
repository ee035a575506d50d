import csv
import io
import zipfile

import numpy as np
import pytest

from fewbox import FewboxError
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import FORMATS, Labels, read_label_file, read_labels, write_labels
from fewbox.studio import export
from fewbox.studio.review import one_for_each_object, unreviewed
from fewbox.studio.teacher import Model
from fewbox.workflows.evaluation import read_detections


def row_of(labels, scores=None, start=0):
    return Boxes.from_rows(
        [[start + x, 0, 0, 0.5, 0.4, 0.3, 0.5] for x in range(len(labels))], labels, scores
    )


@pytest.fixture
def reviewing(editor, detector):
    """An editor, with three detections in the first scan and one in the other."""
    near = DEFAULT_MIN_SCORE
    found = {"a": row_of(["cup"] * 3, [0.99, near + 0.1, near + 0.3]), "b": row_of(["cup"], [near + 0.01], 7)}
    editor.teacher.model = Model(detector, "a test", detections={name: (None, found[name]) for name in found})
    return editor


def test_labels_and_negatives_cover_the_detections_on_them():
    found = row_of(["cup", "cup", "cup", "cup", "mug"], [0.9] * 5)
    labels = Labels(row_of(["Cup", "mug"]), negatives=row_of(["cup", "mug"], start=2))
    assert list(unreviewed(found, labels).center[:, 0]) == [3, 4]


def test_an_object_that_two_classes_claim_is_accepted_once():
    found = Boxes.join([row_of(["cup", "cup"], [0.9, 0.8]), row_of(["mug"], [0.7])])
    assert list(one_for_each_object(found)) == [0, 1]


def test_the_least_certain_comes_first_and_a_skipped_one_comes_round_again(reviewing):
    seen, skip = [], None
    for _ in range(5):
        file, one = reviewing.least_certain(skip)
        seen.append(one.box.center[0, 0])
        skip = (file.name, one.id)
    assert seen == [7, 1, 2, 0, 7]
    reviewing.min_score = DEFAULT_MIN_SCORE + 0.2
    assert reviewing.least_certain()[1].box.center[0, 0] == 2


def test_saved_detections_are_reviewed_one_by_one(folder, editor, file):
    write_labels(folder / "a.json", Labels(row_of(["cup"] * 3, [0.9] * 3), reviewed=False))
    assert editor.decide(editor.queue([file])[:1], "label") == 1
    assert len(read_labels(folder / "a.json").boxes) == 1 and len(editor.waiting(file)) == 2


def test_accepting_makes_a_label_and_rejecting_a_negative(reviewing, folder, file):
    for kind in ("label", "negative"):
        reviewing.decide(reviewing.queue([file])[:1], kind)
    labels = read_labels(folder / "a.json")
    assert (labels.boxes.center[0, 0], labels.negatives.center[0, 0]) == (0, 2)
    assert labels.boxes.scores is None
    assert len(reviewing.waiting(file)) == 1
    reviewing.undo()
    assert len(reviewing.waiting(file)) == 2


def test_what_was_saved_before_a_file_failed_can_be_undone(reviewing, folder):
    queue = reviewing.queue(reviewing.project.files)
    (folder / "b.json").write_text("{cut off")
    with pytest.raises(FewboxError, match=r"b\.json"):
        reviewing.decide(queue, "label")
    assert len(read_labels(folder / "a.json").boxes) == 3
    reviewing.undo()
    assert not len(read_labels(folder / "a.json").boxes)


def test_counts_are_per_scan_and_class_and_names_stay_text():
    table = export.counts_table(
        [
            ("=1+1", row_of(["@cup", "@cup"]), row_of(["@cup", 'é, "b"'], [0.5, 0.6])),
            ("unread", row_of(["@Cup"]), None),
        ]
    )
    assert list(csv.reader(io.StringIO(table.decode("utf-8-sig")))) == [
        ["scan", "class", "labelled", "detected", "total"],
        ["'=1+1", "'@cup", "2", "1", "3"],
        ["'=1+1", 'é, "b"', "0", "1", "1"],
        ["unread", "'@cup", "1", "", ""],
        ["unread", 'é, "b"', "0", "", ""],
    ]


def test_the_table_of_boxes_reads_back_and_names_stay_text(reviewing, file, tmp_path):
    file.save_labels(Labels(row_of(["=cup"])))
    assert list(export.exported_labels(reviewing, False)) == [file]
    (tmp_path / "all.csv").write_bytes(table := export.boxes_table(export.exported_labels(reviewing, True)))
    scans = read_label_file(tmp_path / "all.csv")
    assert b",'=cup," in table and list(scans["a"].boxes.labels) == ["=cup", "cup", "cup"]
    np.testing.assert_allclose(scans["b"].boxes.rows, row_of(["cup"], start=7).rows)
    assert scans["b"].boxes.scores == pytest.approx([DEFAULT_MIN_SCORE + 0.01])


@pytest.mark.parametrize("format", FORMATS)
def test_every_label_format_is_exported_with_the_same_boxes(reviewing, file, tmp_path, format):
    reviewing.decide(reviewing.queue([file])[:1], "label")
    archive = export.label_archive(reviewing, export.exported_labels(reviewing, True), format)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "out")
    scans = read_detections(tmp_path / "out", ["a", "b"])
    np.testing.assert_allclose(scans["a"].rows, row_of(["cup"] * 3).rows[[0, 2, 1]], atol=1e-4)
    np.testing.assert_allclose(scans["b"].rows, row_of(["cup"], start=7).rows, atol=1e-4)
