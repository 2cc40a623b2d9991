"""A child process for work that may crash, hang or print, or that must stop at once.

`multiprocessing` would run the caller's script again in the child, and share its console.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any, cast

from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.errors import DeviceError, EnlargeError

_MARK = "NEURAL_ENLARGE_CHILD"
_READY = b"neural-enlarge child ready\n"
_TICK_SECONDS = 0.05


class ChildCrashed(DeviceError):
    """The child ended without an answer."""


class ChildHung(DeviceError):
    """The child did not answer in time, and was killed."""


class Child:
    """Runs module-level functions in another Python, one at a time. Their modules keep state."""

    def __init__(self, inherited: tuple[int, ...] = ()) -> None:
        """The child gets the `inherited` file descriptors under the same numbers."""
        # In a frozen program that forgot the hook, each child would start another without end.
        serve_if_child()
        command = [sys.executable]
        if not getattr(sys, "frozen", False):
            command += ["-P", "-c", f"from {__name__} import serve_if_child; serve_if_child()"]
        search_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # NumPy's own threads would each spin for 0.1 s when it is imported.
            env=os.environ | {_MARK: "1", "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            pass_fds=inherited,
            start_new_session=True,  # Ctrl+C is the parent's to handle
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._is_ready = False
        self.printed = ""  # what the child wrote to its console during the last call
        self.close = weakref.finalize(self, _end, self._process, self._log)

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self.close.alive

    def call[T](
        self,
        function: Callable[..., T],
        *args: object,
        timeout: float = float("inf"),
        on_wait: Callable[[], object] = lambda: None,
    ) -> T:
        """Return or raise what `function(*args)` does. `on_wait` may raise to kill the child."""
        request = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
        replies: list[tuple[Any, Exception | None]] = []
        exchange = threading.Thread(target=self._exchange, args=(request, replies), daemon=True)
        exchange.start()
        try:
            waited = 0.0  # counted in ticks, so that time spent suspended is left out
            while exchange.is_alive():
                on_wait()
                if waited > timeout:
                    raise ChildHung(f"gave no answer in {timeout:g} s")
                exchange.join(_TICK_SECONDS)
                waited += _TICK_SECONDS
            self._read_log()
            if not replies:
                raise ChildCrashed("crashed")
        except BaseException:
            self.close()
            raise
        result, error = replies[0]
        if error:
            raise error
        return cast(T, result)

    def _exchange(self, request: bytes, replies: list) -> None:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            # Anything before the greeting was printed by Python's start-up scripts.
            self._is_ready = self._is_ready or any(line.endswith(_READY) for line in answers)
            requests.write(request)
            requests.flush()
            replies.append(pickle.load(answers))

    def _read_log(self) -> None:
        self._log.seek(0)
        self.printed = self._log.read().decode(errors="replace")
        if self.printed:
            self._log.seek(0)
            self._log.truncate()


def _end(process: subprocess.Popen, log: IO[bytes]) -> None:
    process.kill()
    log.close()
    # A process stuck inside a driver can outlive the kill, and its pipes with it.
    with contextlib.suppress(subprocess.TimeoutExpired, OSError):
        process.wait(2)
        for pipe in filter(None, (process.stdout, process.stdin)):
            pipe.close()


def serve_if_child() -> None:
    """In a `Child`, answer calls and never return. A frozen app must call this first of all."""
    if not os.environ.pop(_MARK, None):
        return
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        answers.write(_READY)
        while True:
            answers.flush()
            function, args = pickle.load(requests)
            pickle.dump(_outcome(function, args), answers, pickle.HIGHEST_PROTOCOL)
    finally:
        os._exit(0)  # the parent has gone, and drivers are apt to crash in an orderly exit


def _outcome(function: Callable[..., object], args: tuple) -> tuple[object, Exception | None]:
    try:
        return function(*args), None
    except EnlargeError as error:
        return None, error
    except MemoryError:
        return None, OutOfMemory("ran out of memory")
    except Exception as error:
        # As text, because unpickling a library's exception would import the library.
        cause = str(error).strip().partition("\n")[0]
        return None, DeviceError(f"failed with {type(error).__name__}: {cause}")
