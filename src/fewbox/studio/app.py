"""The running studio: one folder and one model, shared by any number of tabs."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.io.labels import label_key
from fewbox.studio.fitting import warm_up
from fewbox.studio.opened import OpenScans
from fewbox.studio.project import Project, stamp
from fewbox.studio.server import Server
from fewbox.studio.state import Json
from fewbox.studio.tab import EDITS, QUERIES, Tab
from fewbox.studio.teacher import Teacher
from fewbox.view.style import Palette

logger = logging.getLogger(__name__)

_MOST_TABS = 32  # whose undo history is kept
_WATCH_PAUSE, _CHECK_TIME = 0.5, 0.1  # seconds
_LARGEST_CHECKED = 20 << 20  # bytes; a larger scan shows its damage when it is opened or searched


class Studio:
    def __init__(
        self,
        folder: str | Path,
        model: str | Path | None = None,
        port: int | None = None,
        up: str = "auto",
        units: str = "auto",
        steps: int | None = None,
    ) -> None:
        self.project = Project(folder)
        scans = OpenScans(self.project, up, units)
        self.teacher = Teacher(scans, Detector.load(model), Path(model) if model else None, steps)
        self._palette = Palette(map(label_key, self.project.classes()))
        self._tabs: dict[str, Tab] = {}  # the one last heard from is last
        self._tabs_lock, self._closed = threading.Lock(), threading.Event()
        self.server = Server.on_port(port, self.answer)
        warm_up(self.teacher.base)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        threading.Thread(target=self.server.serve_forever, args=(0.1,), daemon=True).start()

    @property
    def address(self) -> str:
        return self.server.address()

    def close(self) -> None:
        self._closed.set()
        self.server.close()
        self._watcher.join()
        self.teacher.cancel()
        self.teacher.wait()

    def answer(self, name: str, request: Json) -> Json | bytes:
        if name not in EDITS | QUERIES:
            raise FewboxError(f"The studio has no request {name!r}.")
        with self._tabs_lock:
            tab = self._tabs.pop(request["tab"], None) or Tab(self.teacher, self._palette)
            self._tabs = dict([*self._tabs.items(), (request["tab"], tab)][-_MOST_TABS:])
        return tab.answer(name, request)

    def _watch(self) -> None:
        """Follows the folder. However large that is, it takes no more than a fifth of the time."""
        pause = 0.0
        while not self._closed.wait(pause):
            started = time.thread_time()
            try:
                with suppress(FewboxError):  # as while a folder is being copied; the next round tries again
                    self.project.refresh()
                    self.teacher.keep_up([tab.file for tab in self._tabs.values() if tab.file][-1:])
                self._check_scans()
            except Exception:
                logger.exception("The studio could not follow the folder")
            pause = max(_WATCH_PAUSE, 4 * (time.thread_time() - started))

    def _check_scans(self) -> None:
        """Reads a few of those that nobody has opened, so that the list can mark the damaged ones."""
        deadline = time.monotonic() + _CHECK_TIME
        for file in self.project.files:
            if time.monotonic() > deadline:
                return
            if not self.project.is_checked(file) and (stamp(file.path) or (0, 0))[1] <= _LARGEST_CHECKED:
                with suppress(FewboxError):
                    self.teacher.scans.read(file)
