import subprocess
import sys
import time

import numpy as np
import pytest

from fewbox import Detector, FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import Labels
from fewbox.model.file import BUNDLED_MODEL
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings
from fewbox.studio.kept_model import KEPT_MODEL, KeptModel


def test_cancelling_the_first_fine_tune_keeps_the_instant_result(teacher, new_teacher, file, folder, cartons):
    file.save_labels(Labels(cartons[:1]))
    (folder / "b.ply").write_bytes(b"ply\ncut off")
    teacher.steps = 100_000
    teacher.teach()
    with pytest.raises(FewboxError, match="busy"):
        teacher.teach()
    while teacher.status.job and not (teacher.model and len(teacher.model.detections) == 2):
        time.sleep(0.02)
    teacher.cancel()
    teacher.wait()
    assert teacher.status.text == "Cancelled. Showing the instant result."
    assert set(teacher.model.detections["a"][1].labels) == {"carton"}
    assert "b.ply" in teacher.project.fault(teacher.project.files[1])
    restarted = new_teacher().model
    assert restarted.detector.classes == ("carton",) and not restarted.fine_tuned


def test_a_given_model_gives_way_only_to_what_was_taught_from_it(folder, detector, new_teacher):
    KeptModel(folder, BUNDLED_MODEL).save(detector, instant=False)
    assert new_teacher(given=BUNDLED_MODEL).model.title == "what was last taught here"
    assert new_teacher(given=folder / "a.ply").model.title == "the given model"


def test_a_failed_teach_says_why_and_frees_the_button(teacher, file):
    file.save_labels(Labels(Boxes.from_rows([50, 0, 0, 0.5, 0.5, 0.5, 0], ["cup"])))
    teacher.teach()
    teacher.wait()
    assert teacher.status.failed and not teacher.status.job
    assert "a.json" in teacher.status.text
    assert np.isclose(teacher.project.read(file).boxes.center[0, 0], 50)


def test_a_model_with_no_instant_teach_is_fine_tuned_at_once_and_a_failed_save_is_told(
    new_teacher, folder, cartons
):
    network = build_network(NetworkSettings(classifier="linear"), 1).eval()
    teacher = new_teacher(base=Detector([Submodel(network, ("old",), ("old",))]))
    teacher.project.files[0].save_labels(Labels(cartons[:1]))
    (folder / KEPT_MODEL).parent.touch()
    teacher.teach()
    teacher.wait()
    assert not teacher.status.failed and "carton" in teacher.model.detector.classes
    assert any("lost at a restart" in warning for warning in teacher.warnings)


ENDLESS_TEACH = """
import sys, time
from fewbox.studio.app import Studio
teacher = Studio(sys.argv[1], port=0, up="z", units="m", steps=100_000).teacher
teacher.teach()
while teacher.status.job and teacher.model.title != "the instant result":
    time.sleep(0.02)
print(teacher.status.job, flush=True)
teacher.wait()
"""


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_teach_loses_no_label_and_no_model(folder, file, cartons, detector):
    file.save_labels(Labels(cartons[:1]))
    KeptModel(folder, None).save(detector, instant=False)
    before = [(folder / name).read_bytes() for name in ("a.json", KEPT_MODEL)]
    with subprocess.Popen([sys.executable, "-c", ENDLESS_TEACH, folder], stdout=subprocess.PIPE) as teaching:
        job = teaching.stdout.readline()
        teaching.kill()
    assert job.strip() == b"teach"
    assert [(folder / name).read_bytes() for name in ("a.json", KEPT_MODEL)] == before
