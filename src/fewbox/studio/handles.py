"""The handles that move, turn and resize the selected box."""

from collections.abc import Callable
from typing import Any

import numpy as np
import viser
from viser.transforms import SO3

from fewbox.geometry.boxes import yaw_rotation

_THINNEST = 0.002  # metres
_FACES = [(axis, side) for axis in range(3) for side in (1, -1)]

# (the box's new centre, size and yaw; whether the drag has ended)
OnDrag = Callable[[np.ndarray, bool], None]


class Handles:
    """An arrow on each face pulls that face. In the middle, a tile slides the box and an arc turns it."""

    def __init__(self, client: viser.ClientHandle, on_drag: OnDrag) -> None:
        self._client, self._on_drag = client, on_drag
        self._row = self._before = np.zeros(7)
        self._held: viser.TransformControlsHandle | None = None
        style: dict[str, Any] = {"fixed": True, "depth_test": False, "visible": False}
        add = client.scene.add_transform_controls
        self._middle = add(
            "/grips/middle", 62, line_width=5, active_axes=(True, True, False), disable_axes=True, **style
        )
        self._faces = [
            add(f"/grips/{axis}{side:+}", 38, line_width=4, active_axes=_only(axis), **style)
            for axis, side in _FACES
        ]
        for handle in (self._middle, *self._faces):
            handle.on_update(self._dragged)

    def attach(self, row: np.ndarray | None) -> None:
        """To an upright box's centre, size and yaw, or to nothing."""
        if self._held is not None and row is not None:
            return
        with self._client.atomic():
            if row is not None:
                self._place(row)
            for handle in (self._middle, *self._faces):
                handle.visible = row is not None

    # A coroutine, since viser keeps only those in order.
    async def _dragged(self, event: viser.TransformControlsEvent) -> None:
        handle = event.target
        if event.phase == "start":
            self._held, self._before = handle, self._row
            return
        if handle is self._middle:
            row = np.array([*handle.position, *self._before[3:6], SO3(handle.wxyz).compute_yaw_radians()])
        else:
            # By identity: viser's handles compare equal whatever their node.
            face = next(face for face, one in zip(_FACES, self._faces, strict=True) if one is handle)
            row = pull_face(self._before, *face, handle.position)
        self._place(row)
        if event.phase == "end":
            self._held = None
        self._on_drag(row, event.phase == "end")

    def _place(self, row: np.ndarray) -> None:
        self._row, turn = row, SO3.from_z_radians(row[6])
        poses = [(row[:3], turn)]
        for axis, side in _FACES:
            about_turn = SO3.from_y_radians(np.pi) if axis == 2 else SO3.from_z_radians(np.pi)
            middle = row[:3] + yaw_rotation(row[6])[:, axis] * side * row[3 + axis] / 2
            poses.append((middle, turn if side > 0 else turn @ about_turn))
        for handle, (position, rotation) in zip((self._middle, *self._faces), poses, strict=True):
            if handle is not self._held:
                handle.position, handle.wxyz = position, rotation.wxyz


def pull_face(row: np.ndarray, axis: int, side: int, to: np.ndarray) -> np.ndarray:
    """The box with one face moved to pass through a point, and the opposite face where it was."""
    outward = yaw_rotation(row[6])[:, axis] * side
    opposite = row[:3] - outward * row[3 + axis] / 2
    pulled = row.copy()
    pulled[3 + axis] = max(float((to - opposite) @ outward), _THINNEST)
    pulled[:3] = opposite + outward * pulled[3 + axis] / 2
    return pulled


def _only(axis: int) -> tuple[bool, bool, bool]:
    return axis == 0, axis == 1, axis == 2
