"""The steps of teaching, in order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np
import torch

from fewbox.errors import FewboxError
from fewbox.geometry.scene import Scene
from fewbox.lesson import Lesson
from fewbox.nn.box_head import EXTENTS
from fewbox.nn.layers import fold_norms
from fewbox.progress import Progress
from fewbox.teaching.backdrops import backdrop
from fewbox.teaching.compose import compose
from fewbox.teaching.course import Course, Example
from fewbox.teaching.finetune import fine_tune
from fewbox.teaching.looks import MOST_GLANCES, Subject, look_at
from fewbox.teaching.own_scenes import (
    LazyScene,
    lazy_window,
    true_negatives,
    window,
    windows_without_examples,
)
from fewbox.teaching.plan import Topic, plan_topics
from fewbox.teaching.prototypes import can_take_prototypes, imprint, with_new_head
from fewbox.teaching.recipe import Recipe
from fewbox.teaching.report import report_examples, report_misfits
from fewbox.teaching.shapes import class_shapes
from fewbox.training.loop import Run

MOST_BACKDROPS_TRIED = 40
MOST_LOOKED_AT = 32  # examples of a class: more would hardly move their mean


def teach(
    lessons: Sequence[Lesson], course: Course, recipe: Recipe, seed: int, progress: Progress
) -> list[Lesson]:
    """The old lessons, less the classes taken over, and then the new ones."""
    topics = plan_topics(lessons, course)
    for topic in topics:
        report_examples(topic)
    taught = list(lessons)
    for topic in topics:
        parent = taught[topic.parent]
        lesson = _new_lesson(parent, topic, course, recipe, seed, progress)
        taught_on = {*parent.taught_on, *(scan.measures for scan in course.scans)}
        taught.append(replace(lesson, taught_on=tuple(sorted(taught_on))))
        taught[topic.parent] = replace(parent, shown=tuple(n for n in parent.shown if n not in topic.known))
    # The first stays even if it reports nothing, since every new class starts from it.
    return [lesson for number, lesson in enumerate(taught) if lesson.shown or number == 0]


def _new_lesson(
    parent: Lesson, topic: Topic, course: Course, recipe: Recipe, seed: int, progress: Progress
) -> Lesson:
    rng = np.random.default_rng(seed)
    windows = {
        one: lazy_window(course.scans[one.scan], one.center, topic)
        for one in topic.examples
        if one.scan is not None
    }
    looked_at = topic.with_at_most(MOST_LOOKED_AT)
    subjects = [_subject(example, windows.get(example), topic, rng) for example in looked_at.examples]
    own = list(windows.values())
    own += [scene for scan in course.scans for scene in windows_without_examples(scan, topic)]
    anew = not can_take_prototypes(parent)
    if anew and not recipe.steps:
        raise FewboxError("this model's classifier is linear, so it cannot be taught instantly")
    if anew:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            lesson = Lesson(
                with_new_head(parent, topic.classes),
                topic.classes,
                topic.classes,
                topic.scale,
                band=topic.band,
            )
    else:
        negatives = [(scan, box) for scan in course.scans for box in true_negatives(scan, topic)]
        surroundings = [_centred(window(scan, box.center, topic), box.center) for scan, box in negatives]
        looks = look_at(parent.folded, subjects + surroundings, topic.band, rng, progress)
        rejected = list(
            zip([box.label for _, box in negatives], looks.embeddings[len(subjects) :], strict=True)
        )
        embeddings, fits = looks.embeddings[: len(subjects)], looks.fits[: len(subjects)]
        report_misfits(looked_at, embeddings)
        lesson = imprint(parent, looked_at, embeddings, rejected, recipe.twin)
        lesson = replace(lesson, extent=parent.extent if topic.known else EXTENTS[int(fits.sum(0).argmax())])
    if recipe.steps:
        device = next(lesson.network.parameters()).device
        fine_tune(lesson, parent, topic, own, recipe, Run(seed=seed, device=device, progress=progress))
        if subjects:
            looks = look_at(fold_norms(lesson.network), subjects, topic.band, rng, progress)
    shapes = {name: parent.shapes[name] for name in topic.known if name in parent.shapes}
    return replace(
        lesson, shapes=shapes | (class_shapes(looked_at, looks, lesson.extent) if subjects else {})
    )


def _subject(example: Example, where: LazyScene | None, topic: Topic, rng: np.random.Generator) -> Subject:
    """The example where it was found or, if it came alone, in a few backdrops."""
    if where:
        return _centred(where(), example.center)
    tries = (compose(backdrop(number, topic), [example], topic.scale, 1.0, rng) for number in count())
    shown = (scene for scene in islice(tries, MOST_BACKDROPS_TRIED) if example.label in scene.boxes.labels)
    scenes = list(islice(shown, MOST_GLANCES))
    if not scenes:
        raise FewboxError(f"{example.name}: too few points to learn from")
    return Subject(scenes, [len(scene.boxes) - 1 for scene in scenes])


def _centred(scene: Scene, center: np.ndarray) -> Subject:
    return Subject([scene], [int(np.linalg.norm(scene.boxes.center - center, axis=1).argmin())])
