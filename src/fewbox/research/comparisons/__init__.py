"""The papers' comparison methods. docs/comparisons.md says how each departs from its source."""

from functools import partial

from fewbox.research.comparisons.contrast import pointcontrast, pt_tfa
from fewbox.research.comparisons.defrcn import defrcn
from fewbox.research.comparisons.fadi import fadi
from fewbox.research.comparisons.fractals import fractal
from fewbox.research.comparisons.generalized import generalized_fs3d
from fewbox.research.comparisons.meta import meta_det3d, meta_votenet
from fewbox.research.comparisons.tfa import tfa
from fewbox.research.joint import joint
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
