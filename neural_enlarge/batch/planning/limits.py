"""What is too large, known from headers alone."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence

from neural_enlarge.batch.paths import nearest_existing
from neural_enlarge.batch.planning.memory import free_memory
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.errors import PictureError
from neural_enlarge.measures import Size
from neural_enlarge.pictures.formats import check_fits

MAX_PIXELS = 2**30
MAX_COMIC_PIXELS = 2**35
_SMALL_BYTES = 50 * 10**6  # not worth asking the system about


def check_task(task: Task, reusable_bytes: int) -> None:
    """Refuse a result that our limit, its format or the memory cannot hold."""
    for each in task.conversions:
        check_pixels(each.sizes)
        if not each.copies:
            check_fits(each.sizes, each.format)
    if task.is_comic:
        check_pixels(task.sizes, MAX_COMIC_PIXELS, "pages")
    check_memory(task.source_bytes + task.result_bytes, reusable_bytes)


def check_pixels(sizes: Sequence[Size], limit: int = MAX_PIXELS, parts: str = "frames") -> None:
    if (pixels := sum(width * height for width, height in sizes)) > limit:
        frames = f" in {len(sizes):,} {parts}" if len(sizes) > 1 else ""
        raise PictureError(
            f"the result would have {pixels / 1e6:,.0f} megapixels{frames}, "
            f"and the limit is {limit // 10**6:,}; choose a smaller size"
        )


def check_memory(needed: int, reusable_bytes: int = 0) -> None:
    """`reusable_bytes` is memory that is held now and will be free by then."""
    if needed > _SMALL_BYTES and needed > (free := free_memory() + reusable_bytes):
        raise PictureError(
            f"it needs about {in_words(needed)} of memory, "
            f"and {in_words(free)} is free; choose a smaller size or close other programs"
        )


def space_warning(tasks: Iterable[Task]) -> str | None:
    """A sentence for each disk that these results are unlikely to fit on."""
    by_folder: Counter[str] = Counter()
    for task in tasks:
        freed = task.replacing.size if task.replacing else 0
        by_folder[task.place.real_folder] += task.file_bytes - freed
    by_disk: Counter[str] = Counter()
    disks: dict[int, str] = {}
    warnings = []
    try:
        for folder, size in by_folder.items():
            existing = nearest_existing(folder)
            by_disk[disks.setdefault(os.stat(existing).st_dev, existing)] += size
        for folder, size in by_disk.items():
            if size > (free := shutil.disk_usage(folder).free):
                warnings.append(
                    f"the results need about {in_words(size)} of disk space, "
                    f"and {folder} has only {in_words(free)} free"
                )
    except OSError:
        pass  # writing there will name the cause
    return "; ".join(warnings) or None


def in_words(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size / 1000:.0f} kB"
