"""The studio's model: it learns from the folder and searches it in the background, one job at a time."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.io.folder import ScanFile
from fewbox.io.labels import Labels
from fewbox.studio.kept_model import KeptModel
from fewbox.studio.project import Project
from fewbox.studio.review import unanswered
from fewbox.teaching.prototypes import can_take_prototypes

logger = logging.getLogger(__name__)

LOWEST_SCORE = 0.05
_FIRST_LOOK = 3.0  # seconds of searching with the instant model before the fine-tune starts
_BETWEEN_REPORTS = 0.25  # seconds


class _Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Status:
    text: str
    busy: bool = False
    share_done: float = 0.0
    failed: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    detector: Detector
    title: str
    findings: dict[str, Boxes] = field(default_factory=dict)  # by scan name
    fine_tuned: bool = False


class Teacher:
    def __init__(
        self,
        project: Project,
        base: Detector,
        given: Path | None,
        up: str,
        units: str,
        steps: int | None = None,
    ) -> None:
        """`given` is the file of `base` if the user chose it, and so wants to see what it finds."""
        self.project, self.base, self.up, self.units, self.steps = project, base, up, units, steps
        self._kept = KeptModel(project.folder, given)
        self.model = self._kept_model() or (Model(base, "the given model") if given else None)
        self.status = Status(f"Showing {self.model.title}." if self.model else "")
        self.on_status: Callable[[], None] = lambda: None
        self.on_findings: Callable[[], None] = lambda: None
        self._idle, self._cancel, self._reported = threading.Lock(), threading.Event(), 0.0
        self._open_cases: dict[str, tuple[Boxes, Labels, Boxes]] = {}

    def find(self, file: ScanFile, scan: Scan) -> None:
        """Makes sure that the present model has searched this scan."""
        if self.model:
            self._find(self.model, file, scan)

    def open_cases(self, file: ScanFile) -> Boxes:
        """The scan's detections that wait for review: the model's, or else those saved with it."""
        findings, labels = (
            self.model.findings.get(file.name) if self.model else None,
            self.project.glance(file),
        )
        if findings is None:
            findings = labels.detections
        if not len(findings):
            return findings
        known = self._open_cases.get(file.name)
        if known is None or known[:2] != (findings, labels):
            known = self._open_cases[file.name] = (findings, labels, unanswered(findings, labels))
        return known[2]

    def unsearched(self) -> list[ScanFile]:
        model = self.model
        return [file for file in self.project.files if not (model and file.name in model.findings)]

    def teach(self) -> None:
        self._start(self._teach)

    def search(self, then: Callable[[], None] = lambda: None) -> None:
        """Searches every scan, with the base model if none has been taught."""

        def job() -> str:
            self.model = self.model or Model(self.base, "the base model")
            outcome = self._search_all(self.model)
            then()
            return outcome

        self._start(job)

    def cancel(self) -> None:
        self._cancel.set()

    def wait(self) -> None:
        """Returns when no job runs."""
        with self._idle:
            return

    def _teach(self) -> str:
        """Until the fine-tune has ended, the last fine-tuned model is the one to fall back on."""
        before = self.model
        try:
            return self._teach_in_stages()
        except Exception:
            if before and before.fine_tuned and not (self.model and self.model.fine_tuned):
                self.model = before
            raise

    def _teach_in_stages(self) -> str:
        for instant in (True, False) if can_take_prototypes(self.base.submodels[0]) else (False,):
            detector = self.base.teach(
                self.project.folder,
                instant,
                self.steps,
                up=self.up,
                units=self.units,
                progress=self._progress,
            )
            title = f"the {'instant' if instant else 'fine-tuned'} result"
            self.model = model = Model(detector, title, fine_tuned=not instant)
            self.on_findings()
            try:
                self._kept.save(detector, instant)
            except FewboxError as error:  # a read-only folder can still be taught from
                logger.warning("%s", error)
            outcome = self._search_all(model, _FIRST_LOOK if instant else np.inf)
        return outcome

    def _search_all(self, model: Model, seconds: float = np.inf) -> str:
        deadline, files, faults = time.monotonic() + seconds, self.unsearched(), []
        for done, file in enumerate(files):
            if time.monotonic() > deadline:
                break
            self._progress("Searching the scans", done, len(files))
            try:
                self._find(model, file, file.read_scan())
            except FewboxError as error:
                faults.append(error)
        self.on_findings()
        skipped = f" {len(faults)} scans could not be searched. {faults[0]}" if faults else ""
        return f"Showing {model.title}.{skipped}"

    def _find(self, model: Model, file: ScanFile, scan: Scan) -> None:
        if file.name in model.findings:
            return
        found = model.detector.detect(scan, LOWEST_SCORE, self.up, self.units)
        labels = np.array(self.project.spelt(found.labels), object)
        model.findings[file.name] = replace(found.plain(), labels=labels)

    def _kept_model(self) -> Model | None:
        try:
            kept = self._kept.load()
            return Model(kept, "what was last taught here", {}, self._kept.is_fine_tuned) if kept else None
        except FewboxError as error:
            logger.warning("%s", error)
            return None

    def _start(self, job: Callable[[], str]) -> None:
        if not self._idle.acquire(blocking=False):
            raise FewboxError("The model is busy. Wait for it, or cancel its job.")
        self._cancel.clear()
        self._report(Status("Starting", busy=True))
        threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def _run(self, job: Callable[[], str]) -> None:
        try:
            status = Status(job())
        except _Cancelled:
            status = Status(f"Cancelled. Showing {self.model.title}." if self.model else "Cancelled.")
        except FewboxError as error:
            status = Status(str(error), failed=True)
        except Exception as error:  # the buttons must come back whatever went wrong
            logger.exception("The studio's job failed")
            status = Status(f"Failed: {error!r}", failed=True)
        self.status = status
        self._idle.release()
        self.on_findings()

    def _progress(self, task: str, done: int, total: int) -> None:
        if self._cancel.is_set():
            raise _Cancelled
        if time.monotonic() - self._reported > _BETWEEN_REPORTS:
            meanwhile = f" Showing {self.model.title}." if self.model else ""
            self._report(Status(f"{task}: {done} of {total}.{meanwhile}", True, done / max(total, 1)))

    def _report(self, status: Status) -> None:
        self.status, self._reported = status, time.monotonic()
        self.on_status()
