"""Runs a real command in a process of its own, but without paying for its start each time.

The imports, the language model and the word lists take longer than most tests. So a command is forked from a server
that has loaded them. The `spawn` fixture always starts a new Python.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TIMEOUT_SECONDS = 150
STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}  # In the order of their file descriptors.

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.commands", "tests.preloaded"])


def run_module(command, variables, typed=""):
    """Like `subprocess.run` of `python -m COMMAND...` in the project's folder, with these further variables."""
    arguments, environment = list(map(str, command)), os.environ | variables
    if any(not name.startswith("KUHCRAWL_") for name in variables):  # Python and libraries read theirs as they load.
        return subprocess.run(
            [sys.executable, "-m", *arguments],
            input=typed, capture_output=True, text=True, env=environment, cwd=ROOT, timeout=TIMEOUT_SECONDS,
        )  # fmt: skip
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stdin").write_text(typed)
        process = _forks.Process(target=_become, args=(arguments, environment, folder))
        process.start()
        try:
            process.join(TIMEOUT_SECONDS)
            if process.is_alive():
                raise TimeoutError(f"{arguments} has not ended:\n{(folder / 'stderr').read_text()}")
        finally:
            process.kill()
        printed = [(folder / stream).read_text() for stream in ("stdout", "stderr")]
    return subprocess.CompletedProcess(arguments, process.exitcode, *printed)


def _become(arguments, environment, folder):
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, (stream, mode) in enumerate(STREAMS.items()):
        with (folder / stream).open(mode) as file:
            os.dup2(file.fileno(), descriptor)
    sys.stdin = os.fdopen(0)
    sys.argv = arguments
    sys.dont_write_bytecode = False  # The server has inherited the flags of pytest.
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
