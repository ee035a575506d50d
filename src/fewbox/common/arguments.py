"""Checking the arguments of public calls against their annotations, so that a wrong type is a FewboxError."""

import inspect
from collections.abc import Callable
from functools import wraps
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, SupportsFloat, SupportsIndex, TypeVar, Union, get_args, get_origin

from fewbox.errors import ArgumentError

P = ParamSpec("P")
R = TypeVar("R")

# What is accepted for each type, so that numpy's and torch's scalars are.
_ALIKE: dict[type, Any] = {int: SupportsIndex, float: SupportsFloat, bool: SupportsFloat, Path: PathLike}
_WORDS: dict[Any, str] = {int: "a whole number", float: "a number", bool: "True or False", str: "a string"}
_WORDS |= {Path: "a path", PathLike: "a path", Callable: "a function", NoneType: "None"}


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Only the outer type counts: `list[str]` takes any list. An annotation in quotes takes anything."""
    signature = inspect.signature(function)
    allowed = {name: _types(parameter.annotation) for name, parameter in signature.parameters.items()}

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if allowed[name] and not any(_fits(value, kind) for kind in allowed[name]):
                wanted = " or ".join(_WORDS.get(kind, f"a {kind.__name__}") for kind in allowed[name])
                given = "None" if value is None else type(value).__name__
                raise ArgumentError(f"{function.__qualname__}: {name} must be {wanted}, not {given}")
        return function(*args, **kwargs)

    return call


def _types(annotation: Any) -> list[type]:
    """Empty where anything goes."""
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = [get_origin(choice) or choice for choice in choices]
    plain = all(isinstance(kind, type) and kind not in (Any, inspect.Parameter.empty) for kind in kinds)
    return kinds if plain else []


def _fits(value: Any, kind: type) -> bool:
    if kind in (int, float, bool) and (getattr(value, "ndim", 0) != 0 or isinstance(value, str)):
        return False
    return isinstance(value, _ALIKE.get(kind, kind))
