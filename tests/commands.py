"""Runs a real command in a process of its own, but without paying for its start each time.

The imports, the language model and the word lists take longer than most tests. So a command is forked from a server
that has loaded them.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TIMEOUT_SECONDS = 150
READ_AT_IMPORT = {"SSL_CERT_FILE"}  # A command that is given one of these variables needs a new Python.

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.commands", "tests.preloaded"])


class Forked:
    """A command that was forked, with the methods of `subprocess.Popen`."""

    def __init__(self, arguments, environment, files):
        self.args = arguments
        self._process = _forks.Process(target=_become, args=(arguments, environment, files))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def start_module(command, variables, stdout, stderr, stdin=Path(os.devnull), fork=True):
    """Start `python -m COMMAND...` in the project's folder, with further variables, and files as its streams."""
    arguments, environment = list(map(str, command)), os.environ | variables
    stdout.touch()
    stderr.touch()
    if fork and not variables.keys() & READ_AT_IMPORT:
        return Forked(arguments, environment, (stdin, stdout, stderr))
    with stdin.open() as typed, stdout.open("a") as output, stderr.open("a") as errors:
        return subprocess.Popen(
            [sys.executable, "-m", *arguments], stdin=typed, stdout=output, stderr=errors, env=environment, cwd=ROOT
        )


def run_module(command, variables, typed=""):
    """Run the command to its end, like `subprocess.run`."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, stream) for stream in ("stdin", "stdout", "stderr"))
        stdin.write_text(typed)
        process = start_module(command, variables, stdout, stderr, stdin)
        try:
            process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"{command} has not ended:\n{stderr.read_text()}") from None
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout.read_text(), stderr.read_text())


def _become(arguments, environment, files):
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(files):
        with path.open("a" if descriptor else "r") as file:
            os.dup2(file.fileno(), descriptor)
    sys.stdin = os.fdopen(0)
    sys.argv = arguments
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.dont_write_bytecode = False  # The server has inherited the flags of pytest.
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
