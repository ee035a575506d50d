"""`fewbox export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbox.cli.options import MinScore, class_names
from fewbox.common.thresholds import DEFAULT_MIN_SCORE


def export(
    out: Annotated[Path, Option(help="The file to write, such as mine.onnx.")],
    model: Annotated[Path | None, Argument(help="A taught model. Default: the bundled one.")] = None,
    min_score: MinScore = DEFAULT_MIN_SCORE,
    classes: Annotated[str | None, Option(help="Only these classes, with commas between.")] = None,
) -> None:
    """Write a model as one ONNX graph, from upright points in metres to boxes."""
    from fewbox.detector import Detector
    from fewbox.workflows.exporting import export_onnx

    detector = Detector.load(model, "cpu")
    names = class_names(classes, detector.all_classes)
    export_onnx(detector.submodels, detector.choose_classes(names), min_score, out)
    print(out)
