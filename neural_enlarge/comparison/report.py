"""The comparison's results, their verdict and their exports."""

import csv
import io
import json
import statistics
from dataclasses import asdict, dataclass, fields

from neural_enlarge.comparison.cases import Shape, case_label, published_speedup
from neural_enlarge.measures import Size

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Timing:
    """One method on one case, in seconds. A spread is the range of the middle half of the runs."""

    first_call_s: float  # includes building the graph
    median_s: float
    spread_s: float
    runs: int
    # The layer table only:
    backward_first_call_s: float | None = None
    backward_s: float | None = None
    backward_spread_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class Row:
    identical: bool
    phase_shift: Timing
    deconv: Timing

    @property
    def speedup(self) -> float:
        """How many times as fast the deconvolution is."""
        return self.phase_shift.median_s / self.deconv.median_s

    @property
    def timings(self) -> dict[str, Timing]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Timing)}


@dataclass(frozen=True, kw_only=True)
class LayerRow(Row):
    shape: Shape
    scale: int
    depth_to_space: Timing

    @property
    def label(self) -> str:
        return case_label(self.shape, self.scale)

    @property
    def published_speedup(self) -> float:
        return published_speedup(self.shape, self.scale)


@dataclass(frozen=True, kw_only=True)
class ImageRow(Row):
    size: Size
    scale: float
    model: str
    device: str
    device_name: str
    precision: str | None = None  # of the first pass, if there is one
    has_shuffle: bool = True  # without one, both ways run the same network

    @property
    def label(self) -> str:
        return f"picture {self.size[0]}×{self.size[1]} at {self.scale:g}x"


@dataclass(frozen=True)
class Report:
    """What has been measured so far."""

    device: str  # the layer table's, which is always one of TensorFlow's
    device_name: str
    image: ImageRow | None = None
    layers: tuple[LayerRow, ...] = ()
    skipped: tuple[str, ...] = ()  # a line for each case that could not run, with the cause

    def verdict(self) -> str:
        """The outcome in one plain sentence."""
        clauses = [_image_clause(self.image)] if self.image else []
        if self.layers:
            clauses.append(_layers_clause(self.layers))
        sentence = "; ".join(clauses) or "nothing was measured"
        return f"{sentence[0].upper()}{sentence[1:]}."

    def to_json(self) -> str:
        report = asdict(self)
        for row, entry in zip(self.layers, report["layers"], strict=True):
            entry |= {"speedup": row.speedup, "published_speedup": row.published_speedup}
        if self.image:
            report["image"]["speedup"] = self.image.speedup
        return json.dumps({"version": FORMAT_VERSION, **report, "verdict": self.verdict()})

    def to_csv(self) -> str:
        """A line for each case and method, in ASCII so that any spreadsheet reads it."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        columns = [field.name for field in fields(Timing)]
        writer.writerow(
            ["case", "device", "method", "identical", *columns, "speedup", "published_speedup"]
        )
        rows: list[tuple[ImageRow | LayerRow, str, float | None]] = []
        if self.image:
            rows.append((self.image, self.image.device, None))
        rows += [(row, self.device, row.published_speedup) for row in self.layers]
        for row, device, published in rows:
            for method, timing in row.timings.items():
                case = row.label.replace("×", "x"), device, method, row.identical
                speedup = row.phase_shift.median_s / timing.median_s
                beside = published if method == "deconv" else None
                writer.writerow([*case, *asdict(timing).values(), speedup, beside])
        return text.getvalue()


def _image_clause(row: ImageRow) -> str:
    if not row.has_shuffle:
        return "this model has no sub-pixel layer, so the choice makes no difference to it"
    noise = (row.phase_shift.spread_s + row.deconv.spread_s) / 2
    is_tie = abs(row.phase_shift.median_s - row.deconv.median_s) <= noise
    speed = _speed(1 if is_tie else row.speedup)
    pixels = "with identical pixels" if row.identical else "but the pixels DIFFER"
    return f"on the whole picture the deconvolution is {speed} the phase shift, {pixels}"


def _layers_clause(rows: tuple[LayerRow, ...]) -> str:
    speed = _speed(statistics.median(row.speedup for row in rows))
    clause = f"as a layer alone the deconvolution is typically {speed} the phase shift"
    if wins := sum(row.depth_to_space.median_s < row.deconv.median_s for row in rows):
        clause += f", though TensorFlow's depth_to_space beats it in {wins} of {len(rows)} cases"
    if different := sum(not row.identical for row in rows):
        clause += f", and the results DIFFER in {different} of {len(rows)}"
    return clause


def _speed(speedup: float) -> str:
    if speedup >= 1.05:
        return f"{speedup:.1f} times as fast as"
    if speedup <= 1 / 1.05:
        return f"{1 / speedup:.1f} times slower than"
    return "about as fast as"
