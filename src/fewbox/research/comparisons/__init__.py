"""The papers' comparison methods, a file each. docs/comparisons.md says how each departs from its source."""

from functools import partial

from fewbox.nn.settings import NetworkSettings
from fewbox.research.comparisons.contrast import pointcontrast, pt_tfa
from fewbox.research.comparisons.defrcn import DecoupledNetwork, defrcn
from fewbox.research.comparisons.fadi import SplitNetwork, fadi
from fewbox.research.comparisons.fractals import fractal
from fewbox.research.comparisons.generalized import BranchedNetwork, generalized_fs3d
from fewbox.research.comparisons.meta_det3d import GuidedNetwork, meta_det3d
from fewbox.research.comparisons.meta_votenet import ReweightedNetwork, meta_votenet
from fewbox.research.comparisons.queries import QueryNetwork
from fewbox.research.comparisons.tfa import CosineClassifier, tfa
from fewbox.research.joint import joint
from fewbox.research.networks.paper import PaperNetwork
from fewbox.research.recipe import Recipe

RECIPES: dict[str, Recipe] = {
    "tfa": tfa,
    "tfa-joint": partial(tfa, shots_first=True),
    "generalized-fs3d": generalized_fs3d,
    "pt-tfa": pt_tfa,
    "pointcontrast": pointcontrast,
    "fractal": fractal,
    "meta-votenet": meta_votenet,
    "meta-det3d": meta_det3d,
    "groupfree-defrcn": defrcn,
    "groupfree-fadi": fadi,
    "groupfree-pvae": joint,
    "3detr-defrcn": defrcn,
    "3detr-fadi": fadi,
    "3detr-pvae": joint,
}
# By `NetworkSettings.adaptation`.
NETWORKS: dict[str, type[PaperNetwork]] = {
    "branches": BranchedNetwork,
    "reweighted": ReweightedNetwork,
    "guided": GuidedNetwork,
    "decoupled": DecoupledNetwork,
    "split": SplitNetwork,
}


def build_comparison(settings: NetworkSettings, class_count: int) -> PaperNetwork:
    plain = PaperNetwork if settings.detector == "votenet" else QueryNetwork
    network = NETWORKS.get(settings.adaptation, plain)(settings, class_count)
    if settings.adaptation == "cosine":
        network.classifier = CosineClassifier(network.voting.width, class_count)
    return network
