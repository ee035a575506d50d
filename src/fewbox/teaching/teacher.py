"""The steps of teaching, in order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from fewbox.common.progress import Progress
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.model.submodel import Submodel
from fewbox.nn.layers import fold_norms
from fewbox.teaching.appearances import class_appearances
from fewbox.teaching.backdrops import backdrop
from fewbox.teaching.calibration import best_threshold, class_scores, offset_for
from fewbox.teaching.candidates import find_candidates
from fewbox.teaching.compose import compose
from fewbox.teaching.embedding import MOST_VIEWS, ExampleFeatures, ExampleScenes, embed_examples
from fewbox.teaching.finetune import fine_tune
from fewbox.teaching.negatives import boxes_in, find_negatives, remembered
from fewbox.teaching.own_scenes import own_scenes, window
from fewbox.teaching.plan import ClassGroup, group_classes
from fewbox.teaching.prototypes import add_negative_prototypes, can_take_prototypes, imprint, with_new_head
from fewbox.teaching.recipe import Recipe
from fewbox.teaching.report import report_examples, report_misfits, report_recall
from fewbox.teaching.shapes import class_shapes, labelled_extent
from fewbox.teaching.support import Example, SupportSet
from fewbox.training.loop import Run

MOST_BACKDROPS_TRIED = 40
MOST_EMBEDDED = 32  # examples of a class: more would hardly move their mean


def teach(
    submodels: Sequence[Submodel], support: SupportSet, recipe: Recipe, seed: int, progress: Progress
) -> list[Submodel]:
    """The old submodels, less the classes taken over, and then the new ones."""
    groups = group_classes(submodels, support)
    for group in groups:
        report_examples(group)
    taught = list(submodels)
    for group in groups:
        parent = taught[group.parent]
        submodel = _new_submodel(parent, group, support, recipe, seed, progress)
        taught_on = {*parent.taught_on, *(scan.measures for scan in support.scans)}
        taught.append(replace(submodel, taught_on=tuple(sorted(taught_on))))
        taught[group.parent] = replace(parent, shown=tuple(n for n in parent.shown if n not in group.known))
    # A base stays even if it reports nothing, since new classes start from it.
    return [one for number, one in enumerate(taught) if one.shown or one.pretrained or number == 0]


def _new_submodel(
    parent: Submodel, group: ClassGroup, support: SupportSet, recipe: Recipe, seed: int, progress: Progress
) -> Submodel:
    rng, few = np.random.default_rng(seed), group.with_at_most(MOST_EMBEDDED)
    sources = [_scenes_of(example, support, group, rng) for example in few.examples]
    if can_take_prototypes(parent):
        features = embed_examples(parent.folded, sources, group.band, rng, progress)
        report_misfits(few, features.embeddings)
        extent = parent.extent if group.known else labelled_extent(group, features)
        submodel = replace(imprint(parent, few, features.embeddings, recipe.synonym_cosine), extent=extent)
        submodel, examples = _with_shapes(submodel, parent, few, features), few.by_class(features.embeddings)
    elif recipe.steps:
        submodel, examples = with_new_head(parent, group, seed), {}
    else:
        raise FewboxError("this model's classifier is linear, so it cannot be taught instantly")

    # The papers' own networks give no embedding for a detection, so they learn from the fine-tune alone.
    candidates = (
        find_candidates(submodel, support.scans, progress) if parent.network.settings.by_voxels else []
    )
    negatives = find_negatives(submodel, candidates, examples)
    unlike = [(one.embedding, one.log_prior) for one in negatives if one.log_prior is not None]
    add_negative_prototypes(submodel.network, unlike)
    submodel = replace(
        submodel,
        appearances=class_appearances(submodel, few, support, negatives),
        rejections=remembered(parent.rejections, support.scans, group.classes, negatives),
    )
    evidence = left_out = class_scores(submodel, candidates, examples)
    if recipe.steps:
        scans = [replace(scan, negatives=boxes_in(scan, negatives)) for scan in support.scans]
        run = Run(seed=seed, device=next(submodel.network.parameters()).device, progress=progress)
        fine_tune(submodel, parent, group, own_scenes(scans, group), recipe, run)
        features = embed_examples(fold_norms(submodel.network), sources, group.band, rng, progress)
        submodel = _with_shapes(submodel, parent, few, features)
        evidence = class_scores(
            submodel, candidates and find_candidates(submodel, support.scans, progress), {}
        )
    report_recall(left_out, tuned=bool(recipe.steps))
    offsets = {name: offset_for(best_threshold(one)) for name, one in evidence.items()}
    # With no example of a known class in sight, there is no cause to move its scores.
    offsets |= {name: parent.offsets.get(name, 0) for name in group.known if not len(evidence[name].right)}
    return replace(submodel, offsets=offsets)


def _with_shapes(
    submodel: Submodel, parent: Submodel, group: ClassGroup, features: ExampleFeatures
) -> Submodel:
    earlier = {name: parent.shapes[name] for name in group.known if name in parent.shapes}
    return replace(submodel, shapes=earlier | class_shapes(group, features, submodel.extent))


def _scenes_of(
    example: Example, support: SupportSet, group: ClassGroup, rng: np.random.Generator
) -> ExampleScenes:
    """The example where it was found or, if it came alone, in a few backdrops."""
    if example.scan is not None:
        scene = window(replace(support.scans[example.scan], negatives=Boxes.empty()), example.center, group)
        return ExampleScenes(
            [scene], [int(np.linalg.norm(scene.boxes.center - example.center, axis=1).argmin())]
        )
    tries = (compose(backdrop(number, group), [example], group.scale, 1.0, rng) for number in count())
    shown = (scene for scene in islice(tries, MOST_BACKDROPS_TRIED) if example.label in scene.boxes.labels)
    scenes = list(islice(shown, MOST_VIEWS))
    if not scenes:
        raise FewboxError(f"{example.name}: too few points to learn from")
    return ExampleScenes(scenes, [len(scene.boxes) - 1 for scene in scenes])
