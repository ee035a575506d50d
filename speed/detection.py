"""`Detector.detect`, from an array to final boxes, against the baseline's forward pass alone."""

import resource
from functools import partial

import torch

from fewbox import Detector
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings
from speed.inputs import POINTS, make_parser, real_points, run_baseline
from speed.timing import fastest, heading, megabytes, ratio, row


def papers_detector(classes: tuple[str, ...]) -> Detector:
    """Prototypical VoteNet as published, untrained. It sees all 40,000 points, as the baseline does."""
    torch.manual_seed(0)
    settings = NetworkSettings("pointnet2", head="published", classifier="linear", points=POINTS)
    return Detector([Submodel(build_network(settings, len(classes)).eval(), classes, classes)])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--model", help="a compact model (default: the bundled one)")
    options = parser.parse_args()
    baseline = run_baseline(options)
    title = f"Detection, {torch.get_num_threads()} threads"
    heading(title, "Network", "Points", "ms", "Against the baseline", "Process peak so far, MB")
    row("Baseline, forward pass alone", POINTS, baseline["forward_ms"], "1.0x", baseline["peak_mb"])
    compact = Detector.load(options.model, "cpu")
    for name, detector, count in (
        ("compact", compact, 5000),
        ("compact", compact, POINTS),
        ("pointnet2", papers_detector(compact.classes), POINTS),
        ("compact", compact, 1_000_000),
    ):
        taken = fastest(partial(detector.detect, real_points(options, count)), 30, 2)
        against = ratio(baseline["forward_ms"] if count == POINTS else None, taken)
        row(name, count, taken, against, megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))


if __name__ == "__main__":
    main()
