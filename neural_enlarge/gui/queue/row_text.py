"""What is said about a picture in the queue."""

from collections.abc import Iterable

from neural_enlarge.batch.events import Result
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.option_titles import listed
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.queue.item import Item


def status(item: Item, is_outdated: bool) -> str:
    """The last line of its row."""
    if (result := item.result) is None:
        return own_settings([item]) or tr("Waiting")
    if result.output is None:
        return words.sentence(result.reason or "")
    facts = _facts(result, with_noise=False)
    if is_outdated:
        return _joined(tr("Old settings"), *facts[:1])
    if result.status == "skipped":
        return _joined(tr("Already done"), *facts)
    return _joined(*facts, words.duration(result.seconds))


def details(item: Item) -> str:
    """How it ended, in full."""
    if (result := item.result) is None:
        return ""
    if result.output is None:
        return words.sentence(result.reason or "")
    saved, notes = tr("Saved as {}").format(result.output.name), map(words.sentence, result.notes)
    return _joined(saved, *_facts(result, with_noise=True), *notes)


def description(item: Item, is_outdated: bool) -> str:
    """For its tooltip and for screen readers."""
    paths = f"{item.path}\n→ {item.output}" if item.output else str(item.path)
    outdated = tr("It was made with other settings than it has now.") * is_outdated
    return "\n".join(filter(None, [paths, own_settings([item]), details(item), outdated]))


def own_settings(items: Iterable[Item]) -> str:
    names = [name for own in {item.own for item in items} for name, _ in own]
    return tr("Own settings: {}").format(listed(names)) if names else ""


def _facts(result: Result, with_noise: bool) -> list[str]:
    facts = [model_title(result.model)] if result.model else []
    if with_noise and result.denoise:
        facts.append(tr("noise removal {:.0%}").format(result.denoise))
    return [*facts, words.file_size(result.bytes)] if result.bytes else facts


def _joined(*parts: str) -> str:
    return " · ".join(parts)
