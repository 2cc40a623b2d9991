"""Each kind of model on each device: how quick, how right, and how plain ncnn does there."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from neural_enlarge.engines import checks, loading
from neural_enlarge.engines.backends import backend_for, reference_model
from neural_enlarge.engines.child_process import Child
from neural_enlarge.engines.devices import discovery, history
from neural_enlarge.engines.devices.device import Device, processor
from neural_enlarge.engines.ncnn import plain
from neural_enlarge.engines.ncnn.vulkan_model import TILE_SECONDS
from neural_enlarge.errors import DeviceError
from neural_enlarge.models import stand_ins
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.spec import ModelSpec

_PLAIN_TILE_SIDE = 200  # or ours, if that is larger
MODELS: dict[str, Callable[[], ModelSpec]] = {
    "fast": lambda: load_model("fast").specs[2],
    "standard": lambda: load_model("standard").specs[2],
    "restore": lambda: load_model("restore").specs[2],
    "compact": stand_ins.compact,
    "esrgan": stand_ins.esrgan,
}


@dataclass(frozen=True)
class BenchmarkRow:
    """Rates count a window's input pixels. Where there is a `problem` there are no figures."""

    device: str
    device_name: str
    backend: str
    model: str
    scale: int
    precision: str | None = None
    megapixels_per_second: float | None = None
    plain_ncnn_megapixels_per_second: float | None = None  # ncnn has no CUDA
    agreement_db: float | None = None  # with float32 on the processor; rounding alone gives 59
    picked_by_auto: bool = False
    problem: str | None = None


def benchmark(
    on_progress: Callable[[float, str], object] = lambda fraction, label: None,
) -> Iterator[BenchmarkRow]:
    """Forget what is known of the devices, and measure them afresh for `auto` to go by.

    `on_progress(fraction_done, label)` may raise to cancel.
    """
    loading.close_all()
    history.forget()
    devices = [*discovery.cuda_gpus(), *discovery.vulkan_gpus(), processor()]
    for number, (name, make) in enumerate(MODELS.items()):
        spec, rows = make(), []
        # An emulated GPU would take minutes over the heavier ones.
        able = [device for device in devices if spec.is_light or not device.software]
        for done, device in enumerate(able):
            fraction = (number + done / len(able)) / len(MODELS)
            report = partial(on_progress, fraction, f"{name} on {device.name}")
            report()
            rows.append(_row(name, spec, device, report))
        picked = loading.load(spec)
        picked.close()
        yield from (replace(row, picked_by_auto=row.device == picked.device.id) for row in rows)


def _row(name: str, spec: ModelSpec, device: Device, on_wait: Callable[[], object]) -> BenchmarkRow:
    row = BenchmarkRow(device.id, device.name, backend_for(spec, device).name, name, spec.scale)
    chart = checks.chart_for(spec, 32)
    try:
        loaded = loading.load(spec, device.id)
        try:
            result, seconds = loaded.run(chart, 0, "deconv"), loaded.seconds_per_pixel()
        finally:
            loaded.close()
    except DeviceError as error:
        return replace(row, problem=str(error))
    if history.seconds_of(history.key_for(device, spec)) is None:
        loading.record_timing(loaded)
    expected = reference_model(spec).run(checks.in_floats(chart), 0, "deconv")
    plain_rate, side = None, max(loaded.tile_side, _PLAIN_TILE_SIDE)
    if device.kind != "cuda":
        with suppress(DeviceError), Child() as child:
            call = partial(child.call, timeout=TILE_SECONDS, on_wait=on_wait)
            plain_rate = 1e-6 / call(plain.seconds_per_pixel, spec, device, side)
    return replace(
        row,
        precision=loaded.precision,
        megapixels_per_second=1e-6 / seconds,
        plain_ncnn_megapixels_per_second=plain_rate,
        agreement_db=checks.agreement_db(result, expected),
    )
