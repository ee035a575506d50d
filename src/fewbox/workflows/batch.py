"""Detecting in many scans: the next is read while this one is searched, and a bad one stops no other."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from fewbox.common.progress import Progress, silent
from fewbox.detections import Detections
from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.bags import BagFrame
from fewbox.io.folder import ScanFile
from fewbox.io.labels import Labels
from fewbox.workflows.file_streams import FileStreams
from fewbox.workflows.marked import MarkedScans
from fewbox.workflows.output import Output

if TYPE_CHECKING:
    from fewbox.detector import Detector

LARGEST_READ_AHEAD = 200 << 20  # bytes; two larger scans may not fit in memory together


@dataclass(frozen=True)
class DetectOptions:
    """The arguments of `Detector.detect`."""

    min_score: float
    up: str = "auto"
    units: str = "auto"
    classes: tuple[str, ...] | None = None


def detect_each(
    detector: "Detector",
    scans: Sequence[ScanFile],
    options: DetectOptions,
    progress: Progress = silent,
    streams: FileStreams | None = None,
) -> Iterator[tuple[ScanFile, Detections | FewboxError]]:
    streams = streams or FileStreams(scans)
    streams.start(detector, **vars(options))
    alone = partial(detector.detect, **vars(options), progress=progress)
    ahead: Future[Scan] | None = None
    for done, file in enumerate(scans):
        progress("Scans", done, len(scans))
        current, ahead = ahead, _read_ahead(scans[done + 1]) if done + 1 < len(scans) else None
        try:
            find = partial(streams.detect, file) if file in streams else alone
            result: Detections | FewboxError = find(current.result() if current else file.read_scan())
        except FewboxError as error:
            result = error
        except MemoryError:
            result = FewboxError(f"{file.path}: not enough memory to search it; thin or split it")
        yield file, result
        del result
    progress("Scans", len(scans), len(scans))


def _read_ahead(file: ScanFile) -> Future[Scan] | None:
    if isinstance(file, BagFrame):  # out of order, the bag would be read from its start again
        return None
    if not file.path.is_file() or file.path.stat().st_size > LARGEST_READ_AHEAD:
        return None
    future: Future[Scan] = Future()

    def read() -> None:
        try:
            future.set_result(file.read_scan())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=read, daemon=True).start()  # a pool's thread would make Ctrl-C wait for the file
    return future


def detect_into(
    output: Output,
    detector: "Detector",
    scans: Sequence[ScanFile],
    options: DetectOptions,
    pictures: bool = False,
    progress: Progress = silent,
    streams: FileStreams | None = None,
    marked: MarkedScans | None = None,
) -> Iterator[tuple[ScanFile, Detections | FewboxError]]:
    """Writes each scan's detections, and yields them or the reason why there are none."""
    free = []
    for file in scans:
        try:
            output.check_free(file)
            if marked:
                marked.check_free(file)
            free.append(file)
        except FewboxError as error:
            yield file, error
    try:
        for file, result in detect_each(detector, free, options, progress, streams):
            if isinstance(result, Detections):
                try:
                    output.add(file.name, Labels(result), file.path)
                    if marked:
                        marked.add(file, result.scan, result, result.point_ids)
                    if pictures and len(result.scan.points):
                        _draw(output, output.folder / f"{file.name}.png", file, result)
                except FewboxError as error:
                    result = error
            yield file, result
            del result  # or its scan would stay in memory beside the next
    finally:
        output.finish()  # on Ctrl-C too, so that what was found is kept


def _draw(output: Output, path: Path, file: ScanFile, found: Detections) -> None:
    from fewbox.view.picture import save_picture

    output.records.check_replaceable(path, file.path)
    save_picture(path, found.scan, found)
    output.records.add(path, path.read_bytes(), file.path)
