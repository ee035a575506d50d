"""The steps of teaching, in order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.lesson import Lesson
from fewbox.nn.layers import fold_norms
from fewbox.progress import Progress
from fewbox.teaching.appearances import class_appearances
from fewbox.teaching.backdrops import backdrop
from fewbox.teaching.calibration import best_threshold, gather_evidence, offset_for
from fewbox.teaching.candidates import find_candidates
from fewbox.teaching.compose import compose
from fewbox.teaching.course import Course, Example
from fewbox.teaching.finetune import fine_tune
from fewbox.teaching.looks import MOST_GLANCES, Looks, Subject, look_at
from fewbox.teaching.negatives import boxes_in, find_negatives, remembered
from fewbox.teaching.own_scenes import own_scenes, window
from fewbox.teaching.plan import Topic, plan_topics
from fewbox.teaching.prototypes import can_take_prototypes, imprint, with_competitors, with_new_head
from fewbox.teaching.recipe import Recipe
from fewbox.teaching.report import report_evidence, report_examples, report_misfits
from fewbox.teaching.shapes import class_shapes, labelled_extent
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
    # A base stays even if it reports nothing, since new classes start from it.
    return [one for number, one in enumerate(taught) if one.shown or one.pretrained or number == 0]


def _new_lesson(
    parent: Lesson, topic: Topic, course: Course, recipe: Recipe, seed: int, progress: Progress
) -> Lesson:
    rng, few = np.random.default_rng(seed), topic.with_at_most(MOST_LOOKED_AT)
    subjects = [_subject(example, course, topic, rng) for example in few.examples]
    if can_take_prototypes(parent):
        looks = look_at(parent.folded, subjects, topic.band, rng, progress)
        report_misfits(few, looks.embeddings)
        extent = parent.extent if topic.known else labelled_extent(topic, looks)
        lesson = replace(imprint(parent, few, looks.embeddings, recipe.twin), extent=extent)
        lesson, examples = _with_shapes(lesson, parent, few, looks), few.by_class(looks.embeddings)
    elif recipe.steps:
        lesson, examples = with_new_head(parent, topic, seed), {}
    else:
        raise FewboxError("this model's classifier is linear, so it cannot be taught instantly")

    # The papers' own networks give no embedding for a find, so they learn from the fine-tune alone.
    candidates = find_candidates(lesson, course.scans, progress) if parent.network.settings.by_voxels else []
    negatives = find_negatives(lesson, candidates, examples)
    lesson = replace(
        with_competitors(
            lesson, [(one.embedding, one.log_prior) for one in negatives if one.log_prior is not None]
        ),
        appearances=class_appearances(lesson, few, course, negatives),
        rejections=remembered(parent.rejections, course.scans, topic.classes, negatives),
    )
    evidence = gather_evidence(lesson, candidates, examples)
    report_evidence(evidence, tuned=bool(recipe.steps))
    if recipe.steps:
        scans = [replace(scan, negatives=boxes_in(scan, negatives)) for scan in course.scans]
        run = Run(seed=seed, device=next(lesson.network.parameters()).device, progress=progress)
        fine_tune(lesson, parent, topic, own_scenes(scans, topic), recipe, run)
        looks = look_at(fold_norms(lesson.network), subjects, topic.band, rng, progress)
        lesson = _with_shapes(lesson, parent, few, looks)
        evidence = gather_evidence(lesson, candidates and find_candidates(lesson, course.scans, progress), {})
    offsets = {name: offset_for(best_threshold(one)) for name, one in evidence.items()}
    # With no example of a known class in sight, there is no cause to move its scores.
    offsets |= {name: parent.offsets.get(name, 0) for name in topic.known if not len(evidence[name].right)}
    return replace(lesson, offsets=offsets)


def _with_shapes(lesson: Lesson, parent: Lesson, topic: Topic, looks: Looks) -> Lesson:
    earlier = {name: parent.shapes[name] for name in topic.known if name in parent.shapes}
    return replace(lesson, shapes=earlier | class_shapes(topic, looks, lesson.extent))


def _subject(example: Example, course: Course, topic: Topic, rng: np.random.Generator) -> Subject:
    """The example where it was found or, if it came alone, in a few backdrops."""
    if example.scan is not None:
        scene = window(replace(course.scans[example.scan], negatives=Boxes.empty()), example.center, topic)
        return Subject([scene], [int(np.linalg.norm(scene.boxes.center - example.center, axis=1).argmin())])
    tries = (compose(backdrop(number, topic), [example], topic.scale, 1.0, rng) for number in count())
    shown = (scene for scene in islice(tries, MOST_BACKDROPS_TRIED) if example.label in scene.boxes.labels)
    scenes = list(islice(shown, MOST_GLANCES))
    if not scenes:
        raise FewboxError(f"{example.name}: too few points to learn from")
    return Subject(scenes, [len(scene.boxes) - 1 for scene in scenes])
