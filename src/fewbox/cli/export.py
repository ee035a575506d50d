"""`fewbox export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    out: Annotated[Path, Option(help="The file to write, such as mine.onnx.")],
    model: Annotated[Path | None, Argument(help="A taught model. Default: the bundled one.")] = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Leave out less sure boxes. Use 0.01 to measure AP.")
    ] = None,
    classes: Annotated[str | None, Option(help="Only these classes, with commas between.")] = None,
) -> None:
    """Write a model as one ONNX graph, from upright points in metres to boxes."""
    from fewbox.common.thresholds import DEFAULT_MIN_SCORE
    from fewbox.detector import Detector
    from fewbox.workflows.exporting import export_onnx

    detector = Detector.load(model, "cpu")
    names = classes if classes is None or classes in detector.all_classes else classes.split(",")
    least = DEFAULT_MIN_SCORE if min_score is None else min_score
    export_onnx(detector.submodels, detector.choose_classes(names), least, out)
    print(out)
