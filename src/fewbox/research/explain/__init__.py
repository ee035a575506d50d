"""The papers' figures, for any trained model."""

import logging
from importlib.util import find_spec
from pathlib import Path

from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.model.submodel import Submodel
from fewbox.research.explain import figures
from fewbox.research.explain.observe import decode_prototypes, observe
from fewbox.training.folder import LabelledFolder

logger = logging.getLogger(__name__)

FEWEST_EMBEDDED = 5  # objects, for t-SNE to have neighbours to keep


def explain(
    submodel: Submodel, folder: LabelledFolder, out: Path, scans: int, progress: Progress = silent
) -> list[Path]:
    """Draw each figure that the submodel's network has the parts for. Gives their paths."""
    if find_spec("sklearn") is None:
        raise FewboxError("explain needs scikit-learn: install fewbox[research]")
    seen, drawn = observe(submodel, folder, scans, progress), {}
    if seen.scene is None:
        logger.info("No histograms or coloured scene: this model keeps no bank of geometric prototypes.")
    else:
        drawn["histograms"] = figures.histograms(seen.histograms)
        drawn["scene"] = figures.coloured_scene(*seen.scene)
    if len(seen.labels) < FEWEST_EMBEDDED:
        logger.info("No t-SNE: the model has proposals on only %d labelled objects.", len(seen.labels))
    else:
        drawn["tsne"] = figures.tsne(seen.labels, seen.before, seen.after)
    decoded = decode_prototypes(submodel)
    if not decoded:
        logger.info("No decoded prototypes: only pvae models have decoders.")
    drawn |= {name: figures.clouds(*clouds) for name, clouds in decoded.items()}
    return [figures.save(figure, out / f"{name}.png") for name, figure in drawn.items()]
