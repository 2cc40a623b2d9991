"""`neural-enlarge models`: list, download, add and remove models."""

import argparse
from collections.abc import Sequence

from neural_enlarge.cli.terminal import given_path, say
from neural_enlarge.models.library import library
from neural_enlarge.models.library.catalogue import catalogue, catalogue_entry
from neural_enlarge.models.library.download import download_model, is_downloaded
from neural_enlarge.printable import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(models_action=_list)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    for name, action, argument, summary in (
        ("list", _list, None, "show your models and the catalogue (the default)"),
        ("get", _get, "NAME", "download a catalogue model from its author's page"),
        ("add", _add, "FILE|FOLDER", "keep a copy of a model file, or use a folder's models"),
        ("remove", _remove, "NAME|FOLDER", "delete an added model, or stop using a folder"),
    ):
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(models_action=action)
        if argument:
            command.add_argument(
                "target", type=given_path if name == "add" else str, metavar=argument
            )


def main(args: argparse.Namespace) -> int:
    args.models_action(args)
    return 0


def _list(_args: argparse.Namespace) -> None:
    models = library.list_models()
    print("Ready to use with --model:")
    _print_table([(model.name, _description(model)) for model in models])
    print("\nCatalogue (download with `neural-enlarge models get NAME`):")
    have = {model.name for model in models}
    rows = [("NAME", "SCALE", "SIZE", "SPEED", "AUTHOR", "LICENCE", "FOR")]
    for entry in catalogue():
        size = "have it" if entry.name in have else entry.size_text
        facts = (f"{entry.scale}x", size, entry.speed_text, entry.author, entry.licence)
        rows.append((entry.name, *facts, entry.purpose))
    _print_table(rows)


def _get(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    entry = catalogue_entry(args.target)
    if is_downloaded(entry):
        say(f"{entry.name} is already here")
        return
    say(f"{entry.name} by {entry.author} ({entry.licence}), from {entry.url}")
    with tqdm(total=entry.size, unit="B", unit_scale=True, disable=None, leave=False) as bar:
        model = download_model(entry, lambda done, _total: bar.update(done - bar.n))
    say(f"Added {model.name}")


def _add(args: argparse.Namespace) -> None:
    for model in library.add_model(args.target):
        say(f"Added {model.name}")


def _remove(args: argparse.Namespace) -> None:
    library.remove_model(args.target)
    say(f"Removed {args.target}")


def _description(model: library.ListedModel) -> str:
    if model.path is None:
        return library.BUNDLED[model.name]
    if model.name != model.path.stem:
        return f"yours; another model is called {model.path.stem}, so give this path"
    return "added" if model.source == "added" else f"in {model.path.parent}"


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()))
