"""What `--method` takes: a name, then any settings that differ from its own, as in `pvae:bank_size=64`."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from fewbox.errors import FewboxError
from fewbox.research.joint import joint
from fewbox.research.protocol import Protocol, find_protocol, plain_settings
from fewbox.research.recipe import Job, Recipe
from fewbox.research.task import Task

_VAE = {"seed_refiner": "vae", "proposal_refiner": "vae", "bank_size": 128}
# What each changes in plain VoteNet's `NetworkSettings`.
PAPERS: dict[str, dict[str, Any]] = {
    "votenet": {},
    "protovote": {"seed_refiner": "proto", "proposal_refiner": "proto"},
    "pvae": _VAE,
}
_ON_TRANSFORMERS: dict[str, dict[str, Any]] = {
    "defrcn": {"adaptation": "decoupled"},
    "fadi": {"adaptation": "split"},
    "pvae": _VAE,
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
        return (
            joint if self.name in PAPERS else import_module("fewbox.research.comparisons").RECIPES[self.name]
        )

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
