"""The studio's model: it learns from the folder and searches it in the background, one job at a time."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile
from fewbox.io.labels import Labels
from fewbox.studio.kept_model import KeptModel
from fewbox.studio.opened import OpenScans
from fewbox.studio.project import Stamp, stamp
from fewbox.studio.review import unreviewed
from fewbox.teaching.prototypes import can_take_prototypes

logger = logging.getLogger(__name__)

LOWEST_SCORE = 0.05
_INSTANT_SEARCH = 3.0  # seconds of searching with the instant model before the fine-tune starts


class _Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Status:
    text: str
    job: str = ""  # "teach" or "search", while one runs
    share_done: float = 0.0
    failed: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    detector: Detector
    title: str
    fine_tuned: bool = False
    detections: dict[str, tuple[Stamp, Boxes]] = field(default_factory=dict)  # by scan name


class _Warnings(logging.Handler):
    """Collects what the thread that made it logs."""

    def __init__(self, into: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._into, self._thread = into, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.getMessage() not in self._into:
            self._into.append(record.getMessage())


class Teacher:
    def __init__(
        self, scans: OpenScans, base: Detector, given: Path | None, steps: int | None = None
    ) -> None:
        """`given` is the file of `base` if the user chose it, and so wants to see what it finds."""
        self.scans, self.project, self.base, self.steps = scans, scans.project, base, steps
        self.warnings: list[str] = []  # of the last Teach
        self._kept = KeptModel(self.project.folder, given)
        self.model = self._kept_model() or (Model(base, "the given model") if given else None)
        self.status = Status(self._showing())
        self._idle, self._cancel, self._starting = threading.Lock(), threading.Event(), threading.RLock()
        self._unreviewed: dict[str, tuple[Boxes, Labels, Boxes]] = {}

    def unreviewed(self, file: ScanFile) -> Boxes:
        """The scan's detections that wait for review: the model's, or else those saved with it."""
        model, labels = self.model, self.project.cached(file)
        found = (
            model.detections[file.name][1] if model and file.name in model.detections else labels.detections
        )
        if not len(found):
            return found
        known = self._unreviewed.get(file.name)
        if known is None or known[:2] != (found, labels):
            known = self._unreviewed[file.name] = (found, labels, unreviewed(found, labels))
        return known[2]

    def unsearched(self) -> list[ScanFile]:
        """Less the damaged scans."""
        searched = self.model.detections if self.model else {}
        return [
            file for file in self.project.files if not (file.name in searched or self.project.fault(file))
        ]

    def teach(self) -> None:
        with self._starting:
            if self.status.job == "search":
                self.cancel()
                self.wait()
            self._start("teach", self._teach)

    def search(self) -> None:
        """Searches every scan, with the base model if none has been taught."""
        self.model = self.model or Model(self.base, "the base model")
        self._start("search", self._search)

    def keep_up(self, shown: Iterable[ScanFile] = ()) -> None:
        """Searches the scans that are `shown`, and in the background those that are new or have changed."""
        if not (model := self.model):
            return
        for file in self.project.files:
            if file.name in model.detections and model.detections[file.name][0] != stamp(file.path):
                del model.detections[file.name]
        for file in set(shown).intersection(self.unsearched()):
            self._detect(model, file)
        with self._starting:
            if self.unsearched() and not (self.status.job or self.status.failed or self._cancel.is_set()):
                self.search()

    def cancel(self) -> None:
        self._cancel.set()

    def wait(self) -> None:
        """Returns when no job runs."""
        with self._idle:
            return

    def _teach(self) -> None:
        self.warnings = []
        before, handler = self.model, _Warnings(self.warnings)
        logging.getLogger("fewbox").addHandler(handler)
        try:
            if can_take_prototypes(self.base.submodels[0]):
                self._learn(instant=True)
                self._search(_INSTANT_SEARCH)
            self._learn(instant=False)
        except Exception:
            if before and before.fine_tuned:
                self.model = before
            raise
        finally:
            logging.getLogger("fewbox").removeHandler(handler)
        self._search()

    def _learn(self, instant: bool) -> None:
        up, units = self.scans.up, self.scans.units
        detector = self.base.teach(self.project.folder, instant, self.steps, 0, up, units, self._progress)
        try:
            self._kept.save(detector, instant)
        except FewboxError as error:  # a read-only folder can still be taught from
            logger.warning("The model will be lost at a restart, so export it. %s", error)
        self.model = Model(detector, f"the {'instant' if instant else 'fine-tuned'} result", not instant)
        self.project.changed()

    def _search(self, seconds: float = np.inf) -> None:
        deadline, files = time.monotonic() + seconds, self.unsearched()
        for done, file in enumerate(files):
            if time.monotonic() < deadline and self.model:
                self._progress("Searching the scans", done, len(files))
                self._detect(self.model, file)

    def _detect(self, model: Model, file: ScanFile) -> None:
        """With the arguments that `fewbox detect` would give, so that the two agree."""
        if file.name in model.detections:
            return
        now = stamp(file.path)
        try:
            found = model.detector.detect(
                file.read_scan(), LOWEST_SCORE, self.scans.up, self.scans.units
            ).plain()
        except FewboxError as error:
            found = Boxes.empty()
            with suppress(FewboxError):  # a scan that does not open either is marked as damaged
                self.scans.read(file)
                self.warnings.append(f"Not searched: {error}")
        labels = np.array(self.project.spelt(found.labels), object)
        model.detections[file.name] = (now, replace(found, labels=labels))
        self.project.changed()

    def _kept_model(self) -> Model | None:
        try:
            kept = self._kept.load()
        except FewboxError as error:
            self.warnings.append(str(error))
            return None
        return Model(kept, "what was last taught here", self._kept.is_fine_tuned) if kept else None

    def _showing(self) -> str:
        return f"Showing {self.model.title}." if self.model else ""

    def _start(self, name: str, job: Callable[[], None]) -> None:
        with self._starting:
            if self.status.job:
                raise FewboxError("The model is busy. Wait for it, or cancel its job.")
            self._idle.acquire()
            self._cancel.clear()
            self.status = Status("Starting.", name)
            threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def _run(self, job: Callable[[], None]) -> None:
        try:
            job()
            self.status = Status(self._showing())
        except _Cancelled:
            self.status = Status(f"Cancelled. {self._showing()}".strip())
        except FewboxError as error:
            self.status = Status(str(error), failed=True)
        except Exception as error:  # the buttons must come back whatever went wrong
            logger.exception("The studio's job failed")
            self.status = Status(f"Failed: {error!r}", failed=True)
        self.project.changed()
        self._idle.release()

    def _progress(self, task: str, done: int, total: int) -> None:
        if self._cancel.is_set():
            raise _Cancelled
        text = f"{task}: {done} of {total}. {self._showing()}".strip()
        self.status = replace(self.status, text=text, share_done=done / max(total, 1))
