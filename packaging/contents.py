"""What is left out of the app, to keep it small and to keep it off the system's toes."""

import sys
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

# Their wheels include GPL code: x265, and jpegxl-rs. The other half of JPEG XL goes with it.
GPL = ("pillow-heif", "pyjpegxl", "pylibjxl")

# Imported only by parts of TensorFlow, Keras and others that the app never calls.
UNUSED_MODULES = [
    "PySide6.QtNetwork",
    "clang",
    "grpc",
    "h5py",
    "neural_enlarge.manual.figures",  # the scripts that draw them
    "pygments",
    "readline",
    "setuptools",
    "tensorflow.python.profiler.internal._pywrap_profiler_plugin",  # see launcher.py
    "tkinter",
    "torch",
]

_UNUSED_FILES = [
    "*.pyi",
    "tensorflow/compiler/mlir/stablehlo/stablehlo_extension.*",
    "tensorflow/compiler/tf2xla/ops/_xla_ops.*",
    "tensorflow/python/framework/lib_native_proto_caster.*",
    "*Qt6EglF[Ss]*",
    "*Qt6Network*",
    "*Qt6OpenGL*",
    "*Qt6Pdf*",
    "*QtNetwork*",
    "*QtPdf*",
    "*opengl32sw.dll",
    "*/plugins/egldeviceintegrations/*",
    "*/plugins/generic/*",
    "*/plugins/imageformats/*qpdf.*",
    "*/plugins/platforminputcontexts/*virtualkeyboard*",
    "*/plugins/platforms/*eglfs*",
    "*/plugins/platforms/*linuxfb*",
    "*/plugins/platforms/*minimal*",
    "*/plugins/platforms/*vkkhrdisplay*",
    "*/plugins/platforms/*vnc*",
    "*/plugins/wayland-graphics-integration-client/*",
    "*/plugins/xcbglintegrations/*",
    "*/translations/qt_*",
]

# Of Linux's own libraries, only those that a desktop may lack. An old copy of libstdc++ or of
# libX11 in the app would stop a newer system's graphics drivers from loading.
SYSTEM_LIBRARIES = [
    "libbz2.*",
    "libcrypto.*",
    "libffi.*",
    "liblzma.*",
    "libsqlite3.*",
    "libssl.*",
    "libxcb-cursor.*",
    "libxcb-icccm.*",
    "libxcb-image.*",
    "libxcb-keysyms.*",
    "libxcb-render-util.*",
    "libxcb-shape.*",
    "libxcb-util.*",
    "libxcb-xkb.*",
    "libxkbcommon*",
]

# Some builds of Python bring these, and need them to be that new.
_PYTHONS_LIBRARIES = ("libexpat.so.1", "libzstd.so.1")

# Stripping everything would break the libraries whose wheels patched them, such as OpenBLAS.
STRIPPED = [
    "libpython3*",
    "python3*/lib-dynload/*.so",
    "tensorflow/libtensorflow_*.so*",
    "tensorflow/lite/python/libpywrap_tflite_common.so",
    "tensorflow/python/lib_pywrap_tensorflow_common.so",
]


def needed(entries: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """PyInstaller's (name, source, kind) entries, less unused files and the links to them."""
    return [
        (name, source, kind)
        for name, source, kind in entries
        if not _is_unused(source if kind == "SYMLINK" else name)
    ]


def with_pythons_own(entries: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """PyInstaller takes the first library of a name, which may be the system's older one."""
    own = {name: Path(sys.base_prefix, "lib", name) for name in _PYTHONS_LIBRARIES}
    return [
        (name, str(own[name]) if name in own and own[name].exists() else source, kind)
        for name, source, kind in entries
    ]


def _is_unused(name: str) -> bool:
    return any(fnmatchcase(PurePath(name).as_posix(), pattern) for pattern in _UNUSED_FILES)
