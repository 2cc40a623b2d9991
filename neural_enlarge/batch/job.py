"""A file's job: a source, settings and a temporary path in, facts out.

A job knows nothing of names or the ledger, and both it and its facts can be pickled, so a thread or
another process can run it.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from neural_enlarge.batch.ledger.fingerprint import Fingerprint, fingerprint_of
from neural_enlarge.batch.paths import Stamp, stamp_at
from neural_enlarge.batch.planning import permissions
from neural_enlarge.batch.planning.conversion import Conversion
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.enlarging.passes import choice_for, uses_model
from neural_enlarge.enlarging.sizing import is_unchanged, kept_size_notes
from neural_enlarge.errors import ModelError, PictureError, reason_for
from neural_enlarge.models.library.library import PIXELS
from neural_enlarge.pictures.copying import copy_picture
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import drop_extra_frames, write_picture
from neural_enlarge.settings import Settings


class Job(NamedTuple):
    source: str
    stamp: Stamp  # of the source when it was planned
    settings: Settings
    conversions: tuple[Conversion, ...]
    temporary: str
    access: permissions.Access


@dataclass(slots=True)
class Work:
    """What was done to a picture. The first three are None where no model was needed."""

    model: str | None = None
    denoise: float | None = None
    subpixel: str | None = None
    seconds: float = 0.0
    network_seconds: float = 0.0


class Facts(NamedTuple):
    source: Fingerprint
    output: Fingerprint
    notes: tuple[str, ...]
    work: Work


Outcome = Facts | Exception  # an OSError is one of writing


class SourceChanged(Exception):
    """The file is not the one that was planned for."""


class Unreadable(PictureError):
    """The source cannot be read, perhaps because it is still being written."""


class Worker:
    """What jobs run on. One that runs beside others overrides these methods."""

    def __init__(self, enlarger: Enlarger, cancel: CancelToken) -> None:
        self.enlarger = enlarger
        self.cancel = cancel

    def turn(self, settings: Settings) -> AbstractContextManager[Settings]:
        """Waits for the network, and gives the settings to use it with."""
        return nullcontext(settings)

    def on_progress(self, fraction: float) -> None:
        """May block, to pause."""

    def each[T](self, step: Callable[..., T], items: list[tuple]) -> Iterator[T | Exception]:
        """A step of reading or writing, for each item. It lets go of those that are done."""
        items.reverse()
        while items:
            yield attempt(step, *items.pop(), self.cancel)


class Page:
    """A picture in memory: first the source, then the result."""

    def __init__(self, read: Callable[[], Picture], conversion: Conversion, settings: Settings):
        began = time.perf_counter()
        self.conversion = conversion
        self.work = Work()
        self.error: Exception | None = None
        self.choice = Choice(settings.model, 0.0)
        self.picture = read()  # also for a copy, so that a damaged file is never passed on
        if not conversion.copies:
            self.picture = drop_extra_frames(self.picture, conversion.format)
        if not all(is_unchanged(size, settings) for size in conversion.header.sizes):
            self.picture = replace(self.picture, compressed=None)  # of use only for the same pixels
            self.choice = choice_for(self.picture, settings)
            if uses_model(conversion.header.sizes, settings, self.choice.model):
                self.work.model, self.work.denoise = self.choice
        self.work.seconds = time.perf_counter() - began


def run_jobs(jobs: Sequence[Job], worker: Worker) -> Iterator[Outcome]:
    """The outcome of one picture, or of each of many small ones that share their settings."""
    read = list(worker.each(_read, [(job,) for job in jobs]))
    if pages := [each[1] for each in read if isinstance(each, tuple)]:
        with worker.turn(jobs[0].settings) as settings:
            _enlarge([page for page in pages if not page.conversion.copies], settings, worker)
    return worker.each(_write, list(zip(jobs, read, strict=True)))


def attempt[T](step: Callable[..., T], *arguments: Any) -> T | Exception:
    """An error is returned in a form that can be pickled, and that holds on to no pixels."""
    try:
        return step(*arguments)
    except OSError as error:
        return OSError(error.errno, reason_for(error))
    except (SourceChanged, Unreadable, ModelError) as error:
        return type(error)(str(error))
    except Exception as error:
        return PictureError(reason_for(error))


@contextmanager
def reading(job: Job) -> Iterator[None]:
    """Around reading the source, which must be as planned both before and after."""

    def check_unchanged() -> None:
        if stamp_at(job.source, follow_links=True) != job.stamp:
            raise SourceChanged

    check_unchanged()
    try:
        yield
    except Exception as error:
        raise Unreadable(reason_for(error)) from error
    finally:
        check_unchanged()


def enlarge_pages(
    pages: list[Page], settings: Settings, worker: Worker, done: float = 0, share: float = 1
) -> None:
    """These pages are `share` of the worker's job, of which `done` came before."""
    paused = 0.0

    def on_progress(fraction: float) -> None:
        nonlocal paused
        paused -= time.perf_counter()
        worker.on_progress(done + share * fraction)
        paused += time.perf_counter()

    began = time.perf_counter()
    pictures, choices = [page.picture for page in pages], [page.choice for page in pages]
    results = worker.enlarger.enlarge_many(
        pictures, settings, on_progress, cancel=worker.cancel, choices=choices
    )
    seconds = time.perf_counter() - began - paused
    pixels = sum(page.conversion.pixels for page in pages)
    for page, result in zip(pages, results, strict=True):
        page.picture, work = result, page.work
        work.subpixel = None if work.model in (None, PIXELS) else settings.subpixel
        work.network_seconds = seconds * page.conversion.pixels / pixels
        work.seconds += work.network_seconds


def facts_of(
    job: Job, source: Fingerprint, notes: Sequence[str], work: Work, cancel: CancelToken
) -> Facts:
    """Give the written file its source's date, and describe it."""
    try:
        os.utime(job.temporary, ns=(time.time_ns(), job.stamp.modified_ns))
    except OSError:  # phones and some network drives
        notes = (*notes, Note("this disk does not let the file keep its source's date"))
    return Facts(source, fingerprint_of(job.temporary, cancel.check), tuple(notes), work)


def _read(job: Job, cancel: CancelToken) -> tuple[Fingerprint, Page]:
    cancel.check()
    [conversion] = job.conversions
    with reading(job):
        page = Page(
            lambda: read_picture(Path(job.source), conversion.header), conversion, job.settings
        )
        return fingerprint_of(job.source, cancel.check), page


def _enlarge(pages: list[Page], settings: Settings, worker: Worker) -> None:
    error = attempt(enlarge_pages, pages, settings, worker) if pages else None
    if error and len(pages) == 1:
        pages[0].error = error
    elif error:  # only the one at fault may fail
        for page in pages:
            _enlarge([page], settings, worker)


def _write(job: Job, read: tuple[Fingerprint, Page] | Exception, cancel: CancelToken) -> Outcome:
    if isinstance(read, Exception):
        return read
    source, page = read
    if page.error:
        return page.error
    began, check = time.perf_counter(), cancel.check
    check()
    permissions.create(job.temporary, job.access)
    target, format = Path(job.temporary), page.conversion.format
    if page.conversion.copies:
        notes = copy_picture(page.picture, Path(job.source), target, format, job.settings, check)
        notes = (*kept_size_notes(job.settings), *notes)
        if stamp_at(job.source, follow_links=True) != job.stamp:
            raise SourceChanged
    else:
        notes = write_picture(page.picture, target, format, job.settings, check)
    page.work.seconds += time.perf_counter() - began
    return facts_of(job, source, notes, page.work, cancel)
