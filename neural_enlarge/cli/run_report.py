"""What `neural-enlarge run` prints: JSON on standard output, all else on standard error."""

import dataclasses
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from neural_enlarge.batch.events import Event, Notice, Progress, Result, Started, Summary
from neural_enlarge.cli.terminal import say, silence
from neural_enlarge.errors import BatchError

ESTIMATE_FROM_SECONDS = 5
LOG_EVERY_SECONDS = 30  # where standard error is no terminal, and so has no bar


class Report:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._bar: Any = None
        self._is_watching = False
        self._failures: list[str] = []
        self._folders: set[Path] = set()
        self._next_line = float("inf")
        self._has_begun = self._has_finished = self._has_passed_over = False
        self._lock = threading.Lock()

    def show(self, event: Event) -> None:
        with self._lock:
            match event:
                case _ if self._has_finished:
                    pass
                case Started():
                    self._show_start(event)
                case Notice():
                    self._say(f"Warning: {event.message}")
                case Progress():
                    self._show_progress(event)
                case Result():
                    self._show_result(event)

    def passed_over(self, line: str) -> None:
        self._has_passed_over = True
        self._say(line)

    def conclude(self, summary: Summary, error: BaseException | None, paths: list[Path]) -> int:
        """Finish a batch that was not interrupted. Returns the exit status, or raises `error`."""
        if self._has_begun or not error:
            self.finish(summary, "Stopped" if error else "Finished")
        if error:
            raise error
        if not self._has_begun:
            others = f" or {len(paths) - 1:,} more" if len(paths) > 1 else ""
            what = "nothing to enlarge" if self._has_passed_over else "no pictures found"
            raise BatchError(f"{what} in {paths[0]}{others}")
        return 1 if summary.failed else 0

    def finish(self, summary: Summary, verb: str) -> None:
        with self._lock:
            self._has_finished = True
            if self._bar is not None:
                self._bar.close()
                self._bar = None
            if self._failures:
                self._say("These failed:")
                for line in self._failures:
                    self._say(f"  {line}")
            if self._has_begun or verb != "Finished":
                self._say(f"{verb}: {_in_words(summary)}")
            if self._folders:
                self._say(f"Results are in {_listed(self._folders)}")
            rounded = {
                name: round(value, 3) if isinstance(value, float) else value
                for name, value in dataclasses.asdict(summary).items()
            }
            self._print_json({"summary": rounded})

    def _show_start(self, started: Started) -> None:
        self._has_begun = True
        count = f"{started.pictures:,} picture" + ("s" if started.pictures != 1 else "")
        line = f"Enlarging {count} on {started.device.id} ({started.device.name})"
        if started.estimated_seconds >= ESTIMATE_FROM_SECONDS:
            line += f", estimated time {_duration(started.estimated_seconds)}"
        self._say(line)
        if started.device.problem:
            self._say(started.device.problem)
        self._next_line = time.monotonic() + LOG_EVERY_SECONDS
        if sys.stderr and sys.stderr.isatty():
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar}| {desc}"
            self._bar = tqdm(total=1, bar_format=layout, leave=False, dynamic_ncols=True)

    def _show_progress(self, progress: Progress) -> None:
        if progress.state == "watching" and not self._is_watching:
            self._is_watching = True
            self._say("Watching for new pictures; press Ctrl-C to stop")
        text = f"{progress.ended:,}/{progress.total:,}"
        if progress.state == "working":
            text += f", {progress.megapixels_per_second:.1f} MP/s"
            if progress.seconds_left is not None:
                text += f", {_duration(progress.seconds_left)} left"
        if self._bar is not None:
            self._bar.n = progress.fraction
            self._bar.set_description_str(text)
        elif progress.state == "working" and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + LOG_EVERY_SECONDS
            self._say(f"{progress.fraction:.0%}, {text}")

    def _show_result(self, result: Result) -> None:
        self._has_begun = True
        if result.status == "failed":
            self._failures.append(f"{result.source}: {result.reason}")
            self._say(self._failures[-1])
        elif result.output:
            self._folders.add(result.output.parent)
        for note in result.notes:
            self._say(f"{result.source}: note: {note}")
        if self._as_json:
            record = {
                "source": str(result.source),
                "output": result.output and str(result.output),
                "status": result.status,
                "reason": result.reason,
                "notes": result.notes,
                "seconds": round(result.seconds, 4),
                "source_size": result.source_size,
                "output_size": result.output_size,
                "model": result.model,
                "denoise": result.denoise,
                "bytes": result.bytes,
            }
            self._print_json(record)

    def _print_json(self, record: dict[str, Any]) -> None:
        if not self._as_json:
            return
        if self._bar is not None and sys.stdout.isatty():
            self._bar.clear()
        try:
            print(json.dumps(record), flush=True)
        except OSError as error:
            self._as_json = False
            silence(sys.stdout)
            if not self._has_finished:
                raise BatchError(f"stopped, cannot print the results: {error.strerror}") from error

    def _say(self, line: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        say(line)


def _listed(folders: set[Path]) -> str:
    """These folders, without those that lie in another; if that leaves many, what holds them."""
    if folders == {Path()}:
        return "the working folder"
    tops = sorted(str(path) for path in folders if folders.isdisjoint(path.parents))
    if len(tops) > 3 and len({Path(top).parts[0] for top in tops}) == 1:
        return os.path.commonpath(tops)
    return ", ".join(tops[:3]) + (f" and {len(tops) - 3:,} more folders" if len(tops) > 3 else "")


def _in_words(summary: Summary) -> str:
    text = f"{summary.done:,} done, {summary.skipped:,} skipped, {summary.failed:,} failed"
    text += f" in {_duration(summary.seconds)}"
    if summary.done and summary.device:
        text += f" ({summary.megapixels_per_second:.1f} megapixels a second on {summary.device})"
    return text


def _duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
