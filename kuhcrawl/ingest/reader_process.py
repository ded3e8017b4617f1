"""Runs the readers of documents in a process of their own, so that a crash or a hang costs only one file.

The process starts with the first document and reads one at a time. Requests and answers are pickled, and go through
its standard input and output. It ends when its input closes, which also happens when its parent is killed.
"""

import atexit
import logging
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module

from kuhcrawl.errors import Refused
from kuhcrawl.extract.document import Contents
from kuhcrawl.policy.reasons import describe

logger = logging.getLogger(__name__)

MAX_SECONDS = 30
MAX_MEMORY_BYTES = 2 * 1024**3

_Failure = tuple[str, str]  # A reason, and what the library said.


class ReaderProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self.stop)

    def read(self, module: str, body: bytes, content_type: str, with_headings: bool = False) -> Contents:
        """Have the reader in `module` read a body, and wait for it. Raises `Refused` if it cannot."""
        with self._lock:
            answer = self._ask((module, body, content_type, with_headings, MAX_SECONDS))
        if isinstance(answer, Contents):
            return answer
        reason, detail = answer
        logger.info("%s could not read a document: %s %s", module, reason, detail)
        raise Refused(reason, f"{describe(reason)} ({detail})" if detail else describe(reason))

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:  # Leaving this block closes the pipes and waits.
                process.kill()

    def _ask(self, request: object) -> Contents | _Failure:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = _start()
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            answer: Contents | _Failure = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return "document_too_slow" if process.returncode == -signal.SIGALRM else "reader_crashed", ""
        return answer


def _start() -> subprocess.Popen[bytes]:
    # It imports from where we do, which under scrapyd is an egg. In a session of its own, Ctrl-C does not reach it.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get into the answers.
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with suppress(ValueError, OSError):  # macOS has no such limit, and the operator may have set a lower one.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            module, body, content_type, with_headings, seconds = pickle.load(sys.stdin.buffer)
            signal.alarm(seconds)  # The kernel then ends this process, even in the middle of a library's C code.
            answer = _read(module, body, content_type, with_headings)
            signal.alarm(0)
            pickle.dump(answer, answers)
            answers.flush()


def _read(module: str, body: bytes, content_type: str, with_headings: bool) -> Contents | _Failure:
    try:
        reader = import_module(module)
        read = getattr(reader, "read_with_headings", reader.read) if with_headings else reader.read
        contents: Contents = read(body, content_type)
    except Refused as refusal:
        return refusal.reason, ""
    except MemoryError:
        return "document_too_large", ""
    except ImportError as error:
        return "reader_crashed", str(error)
    except Exception as error:  # Each library has errors of its own for a damaged file.
        return "broken_document", str(error)[:200]
    return contents


if __name__ == "__main__":
    _serve()
