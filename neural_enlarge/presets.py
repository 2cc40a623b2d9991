"""Presets: small TOML files of options. docs/stored-formats.md describes the format."""

import json
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neural_enlarge.errors import EnlargeError, SettingsError
from neural_enlarge.locations import data_folder, resource, write_whole
from neural_enlarge.measures import byte_text
from neural_enlarge.options import Affects
from neural_enlarge.settings import OPTIONS, Settings

FORMAT_VERSION = 1
MAX_BYTES = 65_536
MAX_NAME_BYTES = 200
# A preset from someone else must not decide which of your files are replaced.
FORBIDDEN = ("output", "overwrite")


@dataclass(frozen=True)
class Preset:
    name: str
    path: Path
    is_bundled: bool = False

    def read(self) -> dict[str, Any]:
        """Its options, checked. An error names the file."""
        try:
            options = _options(_table(self.path))
        except SettingsError as error:
            raise SettingsError(f"{self.path}: {error}") from None
        if "model" in options and (beside := self.path.parent / options["model"]).suffix:
            is_there = os.path.isfile(beside)  # noqa: PTH113  (Path's raises for a long name)
            options["model"] = str(beside.absolute()) if is_there else options["model"]
        return options


def list_presets() -> list[Preset]:
    """The bundled presets and the user's, by name. The user's hides a bundled one of its name."""
    found = {
        _key(path.stem): Preset(path.stem, path, folder != _folder())
        for folder in (resource("presets"), _folder())
        for path in sorted(folder.glob("[!.]*.toml"))
    }
    return [found[key] for key in sorted(found)]


def find_preset(name_or_file: str | os.PathLike[str]) -> Preset:
    """A preset by its name, in any letter case and with `-` for a space, or by its file."""
    if not isinstance(name_or_file, str | os.PathLike):
        raise SettingsError(f"preset must be a preset's name or file, not {name_or_file!r}")
    if isinstance(name_or_file, str) and (preset := _named(name_or_file)):
        return preset
    path = Path(name_or_file)
    if path.suffix.lower() == ".toml" or os.path.isfile(path):  # noqa: PTH113
        return Preset(path.stem, path)
    raise _unknown(os.fspath(name_or_file))


def settings_from(preset: str | os.PathLike[str] | None = None, **options: Any) -> Settings:
    """The settings of a preset, if one is given, with other options on top."""
    if preset is None:
        return Settings(**options)
    return Settings(**find_preset(preset).read()).updated(**options)


def options_to_save(settings: Settings) -> dict[str, Any]:
    """What a preset keeps of these settings: nothing about one computer, folder or picture."""
    options = settings.for_result() | settings.changed(Affects.PLACE)
    return {k: v for k, v in options.items() if k not in (*FORBIDDEN, "crop_position")}


def save_preset(name: str, options: Mapping[str, Any]) -> Preset:
    """Save options under a name, in place of the user's preset of that name."""
    is_usable = re.fullmatch(r'(?![. ])[^/\\:*?"<>|]+(?<![. ])', name) and name.isprintable()
    is_device = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE)
    if not is_usable or is_device or len(name.encode()) > MAX_NAME_BYTES:
        raise SettingsError(f"a preset's name must be usable as a file name, not {name!r}")
    lines = [f"version = {FORMAT_VERSION}"]
    lines += [f"{k.replace('_', '-')} = {_toml(k, v)}" for k, v in _options(options).items()]
    old = _named(name)
    path = old.path if old and not old.is_bundled else _folder() / f"{name}.toml"
    try:
        write_whole(path, "\n".join([*lines, ""]).encode())
    except UnicodeEncodeError:
        raise SettingsError("a preset cannot hold a name that is not valid text") from None
    return Preset(path.stem, path)


def remove_preset(name: str) -> None:
    if not (preset := _named(name)):
        raise _unknown(name)
    if preset.is_bundled:
        raise EnlargeError(f"{preset.name} comes with the app, and cannot be removed")
    preset.path.unlink()


def _folder() -> Path:
    return data_folder() / "presets"


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold())


def _named(name: str) -> Preset | None:
    return next((preset for preset in list_presets() if _key(preset.name) == _key(name)), None)


def _unknown(name: str) -> SettingsError:
    names = ", ".join(preset.name for preset in list_presets())
    return SettingsError(f"there is no preset {name!r}; there are {names}")


def _table(path: Path) -> dict[str, Any]:
    try:
        if path.exists() and not path.is_file():
            raise SettingsError("not a file")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(error.strerror) from None
    if len(data) > MAX_BYTES:
        raise SettingsError(f"a preset is at most {MAX_BYTES:,} bytes")
    import tomllib

    # Windows editors start a file with a byte order mark, and PowerShell writes UTF-16.
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        table = tomllib.loads(data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n"))
    except UnicodeError:
        raise SettingsError("not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"not valid TOML: {error}") from None
    version = table.pop("version", FORMAT_VERSION)
    if type(version) is not int or version < 1:
        raise SettingsError(f"version must be {FORMAT_VERSION}, not {version!r}")
    if version > FORMAT_VERSION:
        raise SettingsError("this preset needs a later release of Neural Enlarge")
    return table


def _options(table: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in FORBIDDEN:
            raise SettingsError(f"a preset cannot set {key}")
        if name not in OPTIONS:
            from difflib import get_close_matches

            close = get_close_matches(name.lower(), OPTIONS.keys() - set(FORBIDDEN), 1)
            hint = f"; did you mean {close[0].replace('_', '-')}?" if close else ""
            raise SettingsError(f"{key!r} is not an option{hint}")
        if name in options:
            raise SettingsError(f"{key} is given twice")
        options[name] = OPTIONS[name].checked(key, value)
    if not options:
        raise SettingsError("a preset needs at least one option")
    Settings(**options)
    return options


def _toml(name: str, value: Any) -> str:
    if name == "max_file_size":
        value = byte_text(value)
    elif name == "model" and Path(value).suffix and Path(value).is_file():
        value = str(Path(value).absolute())  # so that the preset works from any folder
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
