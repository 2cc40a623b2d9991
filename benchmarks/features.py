"""Each feature through each front, on a small and a large picture."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import fronts
import inputs
import library_calls
from feature_inputs import FEATURES
from PIL import Image
from race import Contender, open_processes, race
from tables import heading, row

MODEL = "fast"  # so that the network hides as little as possible
SIZES = (320, 240), (1600, 1248)


def print_table(
    photos: list[Image.Image], work: Path, rounds: int, wants: Callable[[str], object]
) -> None:
    pictures = [inputs.collage(photos, *size) for size in SIZES]
    sizes = (f"{width}×{height}" for width, height in SIZES)
    heading(f"ms with `{MODEL}`: {' / '.join(fronts.FRONTS)}", *sizes)
    with open_processes(fronts.FRONTS) as processes:

        def cell(field: dict[str, Contender], folder: Path) -> str:
            finishes = race(folder, field, rounds, processes).values()
            return " / ".join(f"{finish.seconds * 1000:,.0f}" for finish in finishes)

        folders = {}
        for name in filter(wants, FEATURES):
            feature = FEATURES[name]
            folders[name] = [work / f"{name} {picture.width}" for picture in pictures]
            for picture, folder in zip(pictures, folders[name], strict=True):
                folder.mkdir()
                feature.save(picture, folder / f"picture{feature.extension}")
            options = dict(feature.options)
            arguments = options.pop("model", MODEL), tuple(options.items())
            field = {front: Contender(run, arguments) for front, run in fronts.FRONTS.items()}
            row(name, *map(partial(cell, field), folders[name]))
        if "JPEG" not in folders:
            return
        field = {front: Contender(fronts.rerun, (front, MODEL)) for front in fronts.FRONTS}
        row("JPEG, rerun", *map(partial(cell, field), folders["JPEG"]))
        field = {"window": Contender(fronts.preview, (MODEL,))}
        row("JPEG, from a drop to its preview", *map(partial(cell, field), folders["JPEG"]))


def print_library_table(photos: list[Image.Image], work: Path, rounds: int) -> None:
    heading("ms: the library's calls / ours, and the ratio", *(f"{w}×{h}" for w, h in SIZES))
    fields = {
        name: (Contender(bare), Contender(library_calls.ours))
        for name, bare in library_calls.BARE.items()
    }
    comic = library_calls.loose_pages, fronts.python
    fields["comic of JPEGs"] = tuple(Contender(way, (MODEL,)) for way in comic)
    for name, (bare, ours) in fields.items():
        cells, feature = [], FEATURES[name]
        for size in SIZES:
            (folder := work / f"bare {name} {size[0]}").mkdir()
            feature.save(inputs.collage(photos, *size), folder / f"picture{feature.extension}")
            finishes = race(folder, {"bare": bare, "ours": ours}, rounds).values()
            theirs, mine = (finish.seconds * 1000 for finish in finishes)
            cells.append(f"{theirs:,.1f} / {mine:,.1f}, {mine / theirs:.2f}")
        row(name, *cells)
