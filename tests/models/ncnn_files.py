"""Writes ncnn models with random weights, and runs models in ncnn itself."""

import ncnn
import numpy as np


def param_text(lines):
    """Each line is `Kind inputs > outputs parameters`."""
    rows, blobs = ["Input in 0 1 data"], 1
    for number, line in enumerate(lines):
        (kind, *inputs), rest = (side.split() for side in line.split(">"))
        outputs = sum("=" not in word for word in rest)
        rows.append(" ".join([kind, f"n{number}", str(len(inputs)), str(outputs), *inputs, *rest]))
        blobs += outputs
    return "\n".join(["7767517", f"{len(rows)} {blobs}", *rows, ""])


def random_bin(param, half=False):
    random, parts = np.random.default_rng(0), []
    for kind, *words in (row.split() for row in param.splitlines()[2:]):
        values = dict(word.split("=") for word in words if "=" in word)
        if kind == "Convolution":
            count, outputs = int(values["6"]), int(values["0"])
            weights = random.normal(0, 0.7 * np.sqrt(outputs / count), count)
            stored = weights.astype("<f2" if half else "<f4").tobytes()
            parts += [
                (0x01306B47 if half else 0).to_bytes(4, "little"),
                stored,
                bytes(len(stored) % 4),
            ]
            parts += [random.normal(0, 0.1, outputs).astype("<f4").tobytes()] * ("5" in values)
        elif kind in ("PReLU", "MemoryData"):
            count = int(values.get("2", values["0"]))
            parts.append(random.uniform(0.2, 1.5, count).astype("<f4").tobytes())
    return b"".join(parts)


def save(path, param, half=False):
    path.parent.mkdir(exist_ok=True)
    path.write_text(param)
    path.with_suffix(".bin").write_bytes(random_bin(param, half))
    return path


def run_in_ncnn(path, tile):
    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_vulkan_compute = net.opt.use_bf16_storage = False
    net.opt.use_fp16_storage = net.opt.use_fp16_packed = net.opt.use_fp16_arithmetic = False
    assert net.load_param(str(path)) == 0
    assert net.load_model(str(path.with_suffix(".bin"))) == 0
    planes = np.ascontiguousarray(tile.transpose(2, 0, 1))
    with net.create_extractor() as extractor:
        extractor.input("data", ncnn.Mat(planes).clone())
        status, output = extractor.extract("output")
        assert status == 0
        return np.array(output).transpose(1, 2, 0)
