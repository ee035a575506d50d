from fewbox.cli.evaluate import evaluate
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import Labels, write_labels


def test_the_report_repeats_the_caveat_about_incomplete_labels(folder, cartons, tmp_path, caplog):
    write_labels(folder / "a.json", Labels(cartons[:1], complete=False))
    found = Boxes.from_rows(cartons.rows, cartons.labels, [0.9, 0.8, 0.02])
    write_labels(tmp_path / "found/a.json", Labels(found, reviewed=False))
    evaluate(folder, detections=tmp_path / "found", report=tmp_path / "report", up="z", units="m")
    caveat = "2 detections away from any box in them count neither way, and AP may be too high"
    assert caveat in caplog.text and caveat in (tmp_path / "report/index.html").read_text("utf-8")
