"""`fewbox train` on simulated 40,000-point scans at batch 8, against the baseline's bare step.

The time a scene is the difference between a long run and a short one: reading, augmentation, loss and
optimiser count, and start-up does not.
"""

import tempfile
from pathlib import Path

from speed.inputs import POINTS, make_parser, run_baseline
from speed.timing import FEWBOX, Finished, command, heading, ratio, row

SCANS, COPIES = 32, 32
SHORT = 16
RUNS = (
    ("protovote", "compact", 496),
    ("pvae", "compact", 256),
    ("protovote", "pointnet2", 80),
    ("pvae", "pointnet2", 80),
)


def train(folder: Path, method: str, backbone: str, scenes: int) -> Finished:
    with tempfile.TemporaryDirectory() as run:
        choices = "--method", method, "--backbone", backbone, "--scenes", scenes, "--batch", 8
        return command(*FEWBOX, "train", folder, "--out", run, "--device", "cpu", *choices)


def multiplied(folder: Path, larger: Path) -> Path:
    larger.mkdir()
    for file in [*folder.glob("*.ply"), *folder.glob("*.json")]:
        for copy in range(COPIES):
            (larger / f"{copy}-{file.name}").hardlink_to(file)
    return larger


def main() -> None:
    options = make_parser(__doc__).parse_args()
    baseline = run_baseline(options, "--train")
    step = baseline["train_ms_per_scene"]
    columns = "Method", "Backbone", "Scans", "ms a scene", "Against the baseline", "Start-up, s", "Peak MB"
    heading("Training, batch 8", *columns)
    row("Baseline, bare step", "pointnet2", 1, step, "1.0x", "-", baseline["peak_mb"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "scans")
        command(*FEWBOX, "simulate", folder, "--scenes", SCANS, "--points", POINTS)
        runs = [(folder, SCANS, *run) for run in RUNS]
        runs.insert(1, (multiplied(folder, Path(scratch, "more")), SCANS * COPIES, *RUNS[0]))
        for data, scans, method, backbone, scenes in runs:
            short = min(train(data, method, backbone, SHORT).seconds for _ in range(2))  # the first compiles
            long = train(data, method, backbone, scenes)
            each = (long.seconds - short) / (scenes - SHORT)
            row(
                method,
                backbone,
                scans,
                1000 * each,
                ratio(step, 1000 * each),
                short - SHORT * each,
                long.peak_mb,
            )


if __name__ == "__main__":
    main()
