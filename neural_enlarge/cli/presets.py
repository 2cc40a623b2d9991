"""`neural-enlarge presets`: list, save and remove presets."""

import argparse
import shlex
from typing import Any

from neural_enlarge import presets
from neural_enlarge.cli.setting_options import add_settings, flag, given_settings
from neural_enlarge.cli.terminal import say
from neural_enlarge.errors import SettingsError
from neural_enlarge.measures import byte_text
from neural_enlarge.printable import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Use one with `neural-enlarge run PATH --preset NAME`."
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    actions.add_parser("list", help="show every preset and its options (the default)")
    save = actions.add_parser("save", help="save options of `run` under a name")
    save.add_argument("name", metavar="NAME")
    save.add_argument("--preset", metavar="NAME|FILE", help="start from this preset's options")
    add_settings(save, hidden=presets.FORBIDDEN)
    save.set_defaults(action=_save)
    remove = actions.add_parser("remove", help="delete a preset of your own")
    remove.add_argument("name", metavar="NAME")
    remove.set_defaults(action=_remove)


def main(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _list(_args: argparse.Namespace) -> None:
    found = presets.list_presets()
    width = max(len(preset.name) for preset in found)
    for preset in found:
        try:
            options = " ".join(_as_typed(*option) for option in preset.read().items())
        except SettingsError as error:
            options = f"cannot be used: {error}"
        kind = "bundled" if preset.is_bundled else "yours"
        print(printable(f"{preset.name:{width}}  {kind:7}  {options}"))


def _save(args: argparse.Namespace) -> None:
    options = given_settings(args)
    if args.preset is not None:
        inherited = presets.find_preset(args.preset).read()
        settings = presets.settings_from(args.preset, **options)
        options = {k: v for k in inherited | options if (v := getattr(settings, k)) is not None}
    say(f"Saved {presets.save_preset(args.name, options).path}")


def _remove(args: argparse.Namespace) -> None:
    presets.remove_preset(args.name)
    say(f"Removed {args.name}")


def _as_typed(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if isinstance(value, float):
        value = f"{value:g}"
    text = shlex.quote(byte_text(value) if name == "max_file_size" else str(value))
    return f"{flag(name)}{'=' if text.startswith('-') else ' '}{text}"
