"""ICC profiles for colour that a file describes in another way, so that any format can carry it."""

import struct
from functools import lru_cache

import numpy as np

Primaries = tuple[float, ...]  # x and y of white, red, green and blue

_D65 = (0.3127, 0.329)
SRGB_PRIMARIES = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
# By their numbers in ITU-T H.273. The older television primaries are shown as sRGB everywhere.
_CODED_PRIMARIES = {
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
_CODED_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
PQ, HLG = 16, 18

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


@lru_cache(maxsize=16)
def of_gamma(gamma: float | None, primaries: Primaries, grey: bool) -> bytes | None:
    """The profile of a power curve (None: sRGB's curve), or None where that comes to sRGB."""
    is_usual_gamma = gamma is None or abs(gamma - 2.2) < 0.03
    if is_usual_gamma and (grey or np.allclose(primaries, SRGB_PRIMARIES, atol=0.002)):
        return None
    curve = _srgb_curve() if gamma is None else _parametric(0, gamma)
    return _profile("sRGB curve" if gamma is None else f"Gamma {gamma:.2f}", curve, primaries, grey)


def is_specified(primaries: int, transfer: int) -> bool:
    """Whether both code points name something; the others are "unspecified" or reserved."""
    return primaries in (1, *range(4, 13), 22) and transfer in (1, *range(4, 19))


@lru_cache(maxsize=16)
def of_code_points(primaries: int, transfer: int, grey: bool) -> bytes | None:
    """The profile for nclx or cICP colour, or None where that comes to sRGB."""
    points = _CODED_PRIMARIES.get(primaries, SRGB_PRIMARIES)
    if transfer in (PQ, HLG):
        return _profile("HDR shown as SDR", _hdr_curve(transfer), points, grey)
    return of_gamma(_CODED_GAMMAS.get(transfer), points, grey)


@lru_cache(maxsize=1)
def srgb() -> bytes:
    return _profile("sRGB", _srgb_curve(), SRGB_PRIMARIES)


def adobe_rgb() -> bytes:
    primaries = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
    return _profile("Compatible with Adobe RGB (1998)", _parametric(0, 563 / 256), primaries)


def space_of(profile: bytes | None) -> bytes:
    return (profile or b"")[16:20].strip()


def for_rgb(profile: bytes | None) -> bytes | None:
    """The profile under which R = G = B looks as the same grey did under this one."""
    if profile is None or space_of(profile) != b"GRAY":
        return profile
    table = profile[132 : 132 + 12 * int.from_bytes(profile[128:132])]
    for name, offset, size in struct.iter_unpack(">4sII", table):
        if name == b"kTRC":
            return _profile("Grey as RGB", profile[offset : offset + size], SRGB_PRIMARIES)
    return None


def _profile(name: str, curve: bytes, primaries: Primaries, grey: bool = False) -> bytes:
    tags = {b"desc": _text(name), b"cprt": _text("No copyright"), b"wtpt": _fixed(b"XYZ ", _D50)}
    if grey:
        tags[b"kTRC"] = curve
    else:
        x, y = np.reshape(primaries, (4, 2)).T
        points = np.array([x, y, 1 - x - y])
        white, corners = points[:, 0] / y[0], points[:, 1:]
        cone_gains = np.diag((_BRADFORD @ _D50) / (_BRADFORD @ white))
        adaptation = np.linalg.inv(_BRADFORD) @ cone_gains @ _BRADFORD
        columns = (adaptation @ (corners * np.linalg.solve(corners, white))).T
        tags[b"chad"] = _fixed(b"sf32", adaptation.ravel())
        for letter, column in zip((b"r", b"g", b"b"), columns, strict=True):
            tags |= {letter + b"XYZ": _fixed(b"XYZ ", column), letter + b"TRC": curve}
    start = 132 + 12 * len(tags)
    table, body = struct.pack(">I", len(tags)), b""
    for tag, data in tags.items():
        table += struct.pack(">4sII", tag, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kind = b"mntr" + (b"GRAY" if grey else b"RGB ") + b"XYZ "
    head = struct.pack(
        ">I4xI12s6H4s28x", start + len(body), 0x04300000, kind, 2026, 1, 1, 0, 0, 0, b"acsp"
    )
    return (head + _fixed(b"XYZ ", _D50)[8:]).ljust(128, b"\0") + table + body


def _fixed(kind: bytes, values: np.ndarray) -> bytes:
    return kind + bytes(4) + np.round(values * 65536).astype(">i4").tobytes()


def _text(text: str) -> bytes:
    return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 2 * len(text), 28) + text.encode(
        "utf-16-be"
    )


def _parametric(function: int, *parameters: float) -> bytes:
    return _fixed(b"para", np.array([function, *parameters]))


def _srgb_curve() -> bytes:
    return _parametric(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def _hdr_curve(transfer: int) -> bytes:
    """Light relative to a 203 cd/m² white, with the highlights above it rolled off."""
    signal = np.linspace(0, 1, 1024)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (16384 / 2610)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    light = nits / 203
    shown = np.where(light < 0.5, light, 1 - 0.25 / np.maximum(light, 0.5))
    points = np.round(shown / shown[-1] * 65535).astype(">u2")
    return struct.pack(">4s4xI", b"curv", len(points)) + points.tobytes()
