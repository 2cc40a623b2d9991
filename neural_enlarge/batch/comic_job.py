"""A comic's job: the same archive with larger pages, in the memory of a few of them."""

import io
import os
import re
import shutil
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import fmean

from neural_enlarge.batch import comics
from neural_enlarge.batch.job import (
    Facts,
    Job,
    Outcome,
    Page,
    Work,
    Worker,
    attempt,
    enlarge_pages,
    facts_of,
    reading,
)
from neural_enlarge.batch.ledger.fingerprint import fingerprint_of
from neural_enlarge.batch.planning import permissions
from neural_enlarge.batch.planning.conversion import Conversion
from neural_enlarge.batch.planning.task import PAGES_AT_ONCE
from neural_enlarge.enlarging.sizing import kept_size_notes
from neural_enlarge.models.library.library import PIXELS
from neural_enlarge.pictures.copying import copy_picture_to
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.writing import write_picture_to
from neural_enlarge.prefetch import prefetched
from neural_enlarge.settings import Settings


def run_comic(job: Job, worker: Worker) -> Outcome:
    return attempt(_run, job, worker)


def _run(job: Job, worker: Worker) -> Facts:
    with reading(job):
        source = fingerprint_of(job.source, worker.cancel.check)
    with (
        worker.turn(job.settings) as settings,
        comics.open_comic(job.source) as archive,
        ThreadPoolExecutor(PAGES_AT_ONCE + 1, "comic page") as pool,
    ):
        permissions.create(job.temporary, job.access)
        comic = _Comic(job, settings, worker, archive, pool)
        with zipfile.ZipFile(job.temporary, "w") as result:
            comic.write(result)
    return facts_of(job, source, comic.notes(), comic.work(), worker.cancel)


class _Comic:
    def __init__(
        self,
        job: Job,
        settings: Settings,
        worker: Worker,
        archive: zipfile.ZipFile,
        pool: ThreadPoolExecutor,
    ) -> None:
        self._job = job
        self._settings = settings
        self._worker = worker
        self._archive = archive
        self._pool = pool
        self._entries = archive.infolist()
        self._names = {name.casefold() for name in archive.namelist()}
        self._works: list[Work] = []
        self._notes: dict[str, list[str]] = defaultdict(list)

    def write(self, result: zipfile.ZipFile) -> None:
        """While one page is in the network, the next is decoded and those before are encoded."""
        result.comment = self._archive.comment
        read = prefetched(self._job.conversions, partial(self._start, self._read))
        enlarged = self._enlarged(page for _, page in read)
        encoded = prefetched(enlarged, partial(self._start, self._encode), PAGES_AT_ONCE)
        pages = {conversion.entry for conversion in self._job.conversions}
        for index, entry in enumerate(self._entries):
            self._worker.cancel.check()
            if index in pages:
                page, (data, notes) = next(encoded)
                self._works.append(page.work)
                for note in notes:
                    self._notes[re.sub(r"\d\S*", "", note)].append(note)
                new = comics.NewEntry(entry, self._name(entry.orig_filename, page.conversion))
                if page.conversion.format.name not in ("bmp", "tga", "dds"):
                    new.compress_type = zipfile.ZIP_STORED  # it is compressed already
                result.writestr(new, data)
            else:
                new = comics.NewEntry(entry, entry.orig_filename)
                with (
                    comics.about(entry),
                    self._archive.open(entry) as old,
                    result.open(new, "w") as to,
                ):
                    shutil.copyfileobj(old, to)

    def notes(self) -> list[str]:
        """Those that differ only in their numbers are told once."""
        told: list[str] = []
        for alike in self._notes.values():
            for_example = ", for example" if len(set(alike)) > 1 else ""
            told.append(Note(f"{len(alike)} of {len(self._works)} pages{for_example}: {alike[0]}"))
        return told

    def work(self) -> Work:
        """With the model that most pages got, and their mean level."""
        seconds = sum(each.seconds for each in self._works)
        work = Work(seconds=seconds, network_seconds=sum(w.network_seconds for w in self._works))
        for model, _ in Counter(each.model for each in self._works if each.model).most_common(1):
            work.model, work.subpixel = model, None if model == PIXELS else self._settings.subpixel
            work.denoise = fmean(each.denoise or 0 for each in self._works if each.model == model)
        return work

    def _start[T](self, step: Callable[..., T], argument: object) -> Callable[[], T]:
        return self._pool.submit(step, argument).result

    def _entry(self, conversion: Conversion) -> zipfile.ZipInfo:
        return self._entries[conversion.entry or 0]

    def _read(self, conversion: Conversion) -> Page:
        header = replace(conversion.header, extension="")  # a page keeps its name, right or wrong
        read = partial(comics.read_page, self._archive, self._entry(conversion), header)
        with reading(self._job):
            return Page(read, conversion, self._settings)

    def _enlarged(self, pages: Iterator[Page]) -> Iterator[Page]:
        done, pixels = 0.0, sum(conversion.pixels for conversion in self._job.conversions)
        for page in pages:
            share = page.conversion.pixels / pixels
            self._worker.on_progress(done)
            if not page.conversion.copies:
                with comics.about(self._entry(page.conversion)):
                    enlarge_pages([page], self._settings, self._worker, done, share)
            done += share
            yield page

    def _encode(self, page: Page) -> tuple[bytes, Sequence[str]]:
        began, entry, file = time.perf_counter(), self._entry(page.conversion), io.BytesIO()
        format, check = page.conversion.format, self._worker.cancel.check
        settings = replace(self._settings, max_file_size=(limit := page.conversion.max_bytes))
        with comics.about(entry, ", with its share of the size limit" if limit else ""):
            if page.conversion.copies:
                original = self._archive.read(entry)
                notes = copy_picture_to(page.picture, original, file, format, settings, check)
                notes = (*kept_size_notes(settings), *notes)
            else:
                notes = write_picture_to(page.picture, file, format, settings, check)
        del page.picture
        page.work.seconds += time.perf_counter() - began
        return file.getvalue(), notes

    def _name(self, name: str, conversion: Conversion) -> str:
        """Only a change of format changes it."""
        if conversion.format.name == conversion.header.format:
            return name
        new = os.path.splitext(name)[0] + conversion.format.extension
        while new != name and new.casefold() in self._names:
            new = os.path.splitext(new)[0] + "_" + conversion.format.extension
        self._names.add(new.casefold())
        return new
