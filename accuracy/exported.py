"""The ONNX file beside its model: AP and time. Its process imports only numpy and onnxruntime."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from accuracy.robot_tasks import make_parser, taught
from accuracy.tasks import read_labelled
from fewbox import Boxes, metrics
from fewbox.common.thresholds import AP_MIN_SCORE
from fewbox.workflows.exporting import export_onnx

SETS = {"tabletop": ("carton", "cylinder"), "street": ("car", "pedestrian")}
RUNNER = """
import sys, time, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[1])
session, scans, found = onnxruntime.InferenceSession("model.onnx", options), numpy.load("scans.npz"), {}
session.run(None, {"points": scans["arr_0"]})
times = []
for name, points in scans.items():
    wall, cpu = time.perf_counter(), time.process_time()
    found[name] = numpy.column_stack(session.run(None, {"points": points}))
    times.append((time.perf_counter() - wall, time.process_time() - cpu))
assert not {"torch", "fewbox", "onnx", "scipy"} & set(sys.modules)
numpy.savez("found.npz", times=times, **found)
"""


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--python", default=sys.executable, help="the interpreter that runs the file")
    options = parser.parse_args()
    for name in options.sets:
        detector, scans = taught(options, name, SETS[name]), read_labelled(options.data / name / "query")
        clouds, classes = [scan.points.astype(np.float32) for scan, _ in scans], np.array(detector.classes)
        with tempfile.TemporaryDirectory() as folder:
            export_onnx(detector.submodels, detector.classes, AP_MIN_SCORE, Path(folder, "model.onnx"))
            np.savez(Path(folder, "scans.npz"), *clouds)
            subprocess.check_call(
                [options.python, "-I", "-c", RUNNER, str(torch.get_num_threads())], cwd=folder
            )
            results = dict(np.load(Path(folder, "found.npz")))
        their_times, own, times = results.pop("times"), [], []
        theirs = [
            Boxes.from_rows(one[:, :7], classes[one[:, 8].astype(int)], one[:, 7]) for one in results.values()
        ]
        for points in [clouds[0], *clouds]:
            wall, cpu = time.perf_counter(), time.process_time()
            own.append(detector.detect(points, AP_MIN_SCORE, (0, 0, 1), "m").plain())
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        truth, ignored = [one.boxes for _, one in scans], [one.ignore for _, one in scans]
        for title, found, taken in ("model", own[1:], times[1:]), ("ONNX", theirs, their_times):
            scores, (wall, cpu) = metrics.score(truth, found, SETS[name], ignored), 1000 * np.mean(taken, 0)
            print(
                f"{name}, {title}: AP25 {scores.ap(0.25):.1f}, AP50 {scores.ap(0.5):.1f},"
                f" {wall:.0f} ms a scan, {cpu:.0f} ms of CPU",
                flush=True,
            )


if __name__ == "__main__":
    main()
