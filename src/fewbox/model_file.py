"""Lessons to and from one safetensors file. docs/architecture.md describes it."""

import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, random

from fewbox.atomic import atomic_write, check_suffix, check_writable
from fewbox.errors import FewboxError
from fewbox.io.reading import Refusal, reading
from fewbox.lesson import Lesson
from fewbox.nn.box_head import EXTENTS
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings

FORMAT_VERSION = 1
BUNDLED_MODEL = Path(__file__).with_name("base.safetensors")


def check_model_path(path: Path) -> None:
    """Raises unless a model can be saved there with nothing lost but an earlier model."""
    check_writable(path)
    if path.exists() and path.stat().st_size:
        with suppress(SafetensorError, OSError), safe_open(path, "pt") as file:
            if (file.metadata() or {}).get("format") == "fewbox":
                return
        raise FewboxError(f"{path}: exists and is not a fewbox model; choose a name such as mine.safetensors")
    check_suffix(path, "a model", ".safetensors")


def save_model(path: str | Path, lessons: Sequence[Lesson]) -> None:
    check_model_path(Path(path))
    tensors: dict[str, Tensor] = {}
    first_with: dict[tuple[str, bytes], int] = {}
    entries = []
    for number, lesson in enumerate(lessons):
        borrowed = {}
        for name, value in lesson.network.state_dict().items():
            value = value.detach().to("cpu", copy=True).contiguous()
            digest = hashlib.sha256(value.numpy().tobytes()).digest()
            if (owner := first_with.setdefault((name, digest), number)) == number:
                tensors[f"{number}/{name}"] = value
            else:
                borrowed[name] = owner
        entries.append(
            {
                "settings": asdict(lesson.network.settings),
                "classes": lesson.classes,
                "shown": lesson.shown,
                "scale": lesson.scale,
                "extent": lesson.extent,
                "borrowed": borrowed,
            }
        )
    metadata = {"format": "fewbox", "format_version": str(FORMAT_VERSION), "lessons": json.dumps(entries)}
    with atomic_write(path) as file:
        file.write(save(tensors, metadata))


def load_model(path: str | Path) -> tuple[Lesson, ...]:
    with reading(path, "a fewbox model"):
        Path(path).open("rb").close()  # names a missing file or a folder better than safetensors does
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "fewbox":
                raise Refusal("not a fewbox model")
            if (version := int(metadata["format_version"])) > FORMAT_VERSION:
                raise Refusal(f"saved by a newer fewbox (model format {version}); upgrade fewbox to open it")
            entries = json.loads(metadata["lessons"])
            if not entries:
                raise ValueError("no network")
            return tuple(_read_lesson(file, number, entry) for number, entry in enumerate(entries))


def _read_lesson(file: Any, number: int, entry: dict[str, Any]) -> Lesson:
    classes, shown, scale = tuple(entry["classes"]), tuple(entry["shown"]), float(entry["scale"])
    if not (set(shown) <= set(classes) and 0 < scale < math.inf and entry["extent"] in EXTENTS):
        raise ValueError("impossible settings")
    with random.fork_rng([]):  # the caller's random numbers are not ours to use up
        network = build_network(NetworkSettings(**entry["settings"]), len(classes))
    owners = {name: entry["borrowed"].get(name, number) for name in network.state_dict()}
    weights = {name: file.get_tensor(f"{owner}/{name}") for name, owner in owners.items()}
    if not all(math.isfinite(value.numpy().sum()) for value in weights.values()):
        raise ValueError("weights that are not finite")
    network.load_state_dict(weights)
    return Lesson(network.eval(), classes, shown, scale, entry["extent"])
