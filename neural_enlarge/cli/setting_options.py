"""The settings as options of a command."""

import argparse
from collections.abc import Collection
from typing import Any

from neural_enlarge.settings import DEFAULTS, OPTIONS


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_settings(parser: argparse.ArgumentParser, hidden: Collection[str] = ()) -> dict[str, Any]:
    """Add an option for each setting, and return the groups of the help page by their titles."""
    titles = dict.fromkeys(option.group for option in OPTIONS.values())
    groups = {title: parser.add_argument_group(title) for title in titles}
    for name, option in OPTIONS.items():
        flags = [*filter(None, [option.short]), flag(name)]
        default, add = DEFAULTS[name], groups[option.group].add_argument
        help = f"{option.help}; default {default}" if default else option.help
        help = argparse.SUPPRESS if name in hidden else help
        if option.values.metavar:
            add(*flags, type=option.parsed, metavar=option.values.metavar, help=help)
        else:  # with a --no- form, to turn off what a preset turns on
            add(*flags, action=argparse.BooleanOptionalAction, help=help)
    return groups


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
