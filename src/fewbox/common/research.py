"""The one way from the product into `fewbox.research`, for a model whose settings need that package."""

from importlib import import_module
from types import ModuleType


def research_module(name: str) -> ModuleType:
    return import_module(f"fewbox.research.{name}")
