"""What `--method` takes: a name, then any settings that differ from its own, as in `pvae:bank_size=64`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fewbox.errors import FewboxError
from fewbox.model.submodel import Submodel
from fewbox.research.joint import joint
from fewbox.research.protocol import Protocol, find_protocol, plain_settings
from fewbox.research.recipe import Job, Recipe, follow
from fewbox.research.task import Task, find_classes
from fewbox.training.folder import LabelledFolder
from fewbox.training.from_scratch import PAPERS
from fewbox.training.loop import Run

_ON_TRANSFORMERS: dict[str, dict[str, Any]] = {
    "defrcn": {"adaptation": "decoupled"},
    "fadi": {"adaptation": "split"},
    "pvae": PAPERS["pvae"],
}
# Each has a recipe of the same name in `comparisons.RECIPES`.
COMPARISONS: dict[str, dict[str, Any]] = {
    "tfa": {"adaptation": "cosine"},
    "tfa-joint": {"adaptation": "cosine"},
    "generalized-fs3d": {"adaptation": "branches"},
    "pt-tfa": {"adaptation": "cosine"},
    "pointcontrast": {},
    "fractal": {},
    "meta-votenet": {"adaptation": "reweighted"},
    "meta-det3d": {"adaptation": "guided"},
    **{
        f"{detector}-{way}": {"detector": detector, "head": "prior-free", **changes}
        for way, changes in _ON_TRANSFORMERS.items()
        for detector in ("groupfree", "3detr")
    },
}
# An option's field and type.
NETWORK_OPTIONS: dict[str, tuple[str, type]] = {
    "seeds": ("seed_refiner", str),
    "proposals": ("proposal_refiner", str),
    "bank_size": ("bank_size", int),
    "momentum": ("bank_momentum", float),
    "assignment": ("assignment", str),
    "attention": ("attention", str),
    "classifier": ("classifier", str),
    "head": ("head", str),
}
# An option's type, and its least and greatest value.
PROTOCOL_OPTIONS: dict[str, tuple[type, float, float]] = {
    "rate": (float, 1e-8, 1),
    "copies": (int, 1, 10_000),
    "second_stage": (float, 0, 0.9),
    "kl": (float, 0, 1e6),
    "chamfer": (float, 0, 1e6),
}


@dataclass(frozen=True)
class Method:
    text: str  # as it was given
    name: str
    network: dict[str, Any]  # changes to `NetworkSettings`
    protocol: dict[str, Any]  # changes to `Protocol`

    @property
    def recipe(self) -> Recipe:
        if self.name in PAPERS:
            return joint
        from fewbox.research.comparisons import RECIPES

        return RECIPES[self.name]

    def job(
        self,
        task: Task,
        source: str,
        backbone: str,
        passes: int | None = None,
        batch: int | None = None,
        split: str = "",
    ) -> Job:
        """A few-shot task, or the published network, follows the released code. Otherwise classes are scored
        by their prototypes, as in the bundled model."""
        if self.name in COMPARISONS and not task.novel:
            raise FewboxError(f"{self.name} is a way to learn novel classes: give --novel and --shots")
        released = bool(task.novel) or backbone == "pointnet2"
        settings = plain_settings(source, backbone, released, len(task.supported), task.shots)
        protocol: Protocol = replace(find_protocol(source, backbone, task.shots, split), **self.protocol)
        protocol = replace(protocol, batch=batch or protocol.batch)
        if passes is None:
            passes = protocol.epochs * len(task.oversampled(protocol.copies))
            passes += protocol.second_epochs * len(task.support) * bool(protocol.second_stage)
        return Job(task, replace(settings, **self.network), protocol, passes, task.seed)

    def train(
        self,
        folder: LabelledFolder,
        novel: Sequence[str],
        shots: int,
        backbone: str,
        passes: int,
        batch: int,
        run: Run,
    ) -> Submodel:
        """`fewbox train` on a user's folder, in which the `novel` classes keep only `shots` boxes each."""
        classes = find_classes(folder, [name for name in novel if name.strip()])
        task = Task(folder, range(len(folder.files)), folder.classes, classes, shots, run.seed)
        job = self.job(task, "folder", backbone, passes, batch)
        submodel, _ = follow(self.recipe, job, replace(run, fingerprint=self.name))
        if run.folder is not None:
            task.save_manifest(run.folder)
        return submodel


def parse_method(text: str) -> Method:
    name, *options = text.split(":")
    if name not in (known := PAPERS | COMPARISONS):
        raise FewboxError(f"no method is called {name!r}; choose {', '.join(known)}")
    network, protocol = dict(known[name]), {}
    for key, _, value in (option.partition("=") for option in options):
        try:
            if key in NETWORK_OPTIONS:
                field, kind = NETWORK_OPTIONS[key]
                network[field] = kind(value)
            elif key in PROTOCOL_OPTIONS:
                kind, least, greatest = PROTOCOL_OPTIONS[key]
                protocol[key] = kind(value)
                if not least <= protocol[key] <= greatest:
                    raise FewboxError(f"{text}: {key} is from {least:g} to {greatest:g}")
            elif key == "optimiser" and value in ("adamw", "muon"):
                protocol[key] = value
            else:
                listed = ", ".join([*NETWORK_OPTIONS, *PROTOCOL_OPTIONS, "optimiser=adamw|muon"])
                raise FewboxError(f"{text}: no setting is called {key}={value}; there are {listed}")
        except ValueError as error:
            raise FewboxError(f"{text}: {value!r} is no value for {key}") from error
    replace(plain_settings("sim", "compact", True, 1, 1), **network)  # a wrong value is refused now
    return Method(text, name, network, protocol)
