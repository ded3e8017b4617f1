"""Installs a clone's Python packages into its `.venv`.

`run` starts this file before any package is there, so it imports only the standard library.
"""

import ast
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
ALL_PINS = "requirements-dev.txt"
ADDED_EXTRAS = VENV / "extras"

# Python runs these lines of a .pth file before any command. With the first, Ctrl+C during the imports prints no
# traceback. The second stands in for compiling all packages now, which would take longer than all the rest.
AT_EACH_START = """\
import sys; sys.excepthook = lambda *e, usual=sys.excepthook: e[0] is KeyboardInterrupt or usual(*e)
import sys; sys.dont_write_bytecode = False
"""
TOOLS_WITH_SERVERS = ("kuhcrawl", "scrapy", "pytest")
FOR_FETCHING_SERVERS = ("py-rattler", "filelock", "platformdirs", "psutil", "w3lib")

# A setting of pip, and the variable that tells uv the same. Arguments would show a password to other users.
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "default-timeout": "UV_HTTP_TIMEOUT",
    "timeout": "UV_HTTP_TIMEOUT",
}


class InstallationFailed(Exception):
    """The installer has printed why."""


def is_running_in_clone() -> bool:
    """Whether this process runs in the `.venv` that `run` keeps."""
    return Path(sys.prefix).resolve() == VENV.resolve() and any(VENV.glob("installed-*"))


def add_extra(extra: str) -> None:
    """Install an extra, and keep it up to date from now on."""
    with _alone():
        _say(f"Installing the {extra} extra into {VENV} (once) ...")
        Installer().install(f"--editable=.[{extra}]")
        ADDED_EXTRAS.write_text(",".join(sorted({extra, *_added_extras()})))


def update(pins: str, wanted: str, tool: str) -> None:
    """Install the packages in the file `pins`, and note `wanted`, by which `run` knows that this is done."""
    stamp = VENV / f"installed-{pins}"
    with _alone():
        stamps = {path: path.read_text() for path in VENV.glob("installed-*") if PYTHON.exists()}
        if stamps.get(stamp) == wanted:
            return
        _say(f"Installing the Python packages of {pins} into {VENV} (once) ...")
        # The environment may also be unfinished, or have moved here with scripts that name its old folder.
        is_new = not any(text.rsplit(" ", 2)[0] == wanted.rsplit(" ", 2)[0] for text in stamps.values())
        if is_new:  # Another pip can fetch uv, which then installs this one's in a tenth of the time.
            _check(sys.executable, "-m", "venv", "--clear", *(["--without-pip"] if find_spec("pip") else []), VENV)
        for packages in VENV.glob("lib/*/site-packages"):
            (packages / "quiet_interrupt.pth").write_text(AT_EACH_START)
        installer = Installer()
        extras = f"[{','.join(_added_extras())}]" if _added_extras() else ""
        requirements = f"--requirement={pins}", f"--editable=.{extras}"
        if is_new and tool in TOOLS_WITH_SERVERS:
            installer.install(*FOR_FETCHING_SERVERS)
            with subprocess.Popen([PYTHON, "-m", "kuhcrawl.services.prefetch"], cwd=ROOT, stdin=subprocess.DEVNULL):
                installer.install(*requirements)
        else:
            installer.install(*requirements)
        stamp.write_text(wanted)


class Installer:
    """uv, with pip's settings. Where uv cannot be had or fails, pip does the work in about ten times as long."""

    def __init__(self) -> None:
        pip = [sys.executable if find_spec("pip") else str(PYTHON), "-m", "pip"]
        listed = subprocess.run([*pip, "config", "list"], stdout=subprocess.PIPE, text=True, check=False).stdout
        self._settings = pip_settings(listed)
        path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
        if not shutil.which("uv", path=path):
            _succeeds(*pip, "--python", PYTHON, "install", "-qq", "--no-compile", "--constraint", ALL_PINS, "uv")
        self._uv = shutil.which("uv", path=path)

    def install(self, *requirements: str) -> None:
        arguments = ["install", "--quiet", "--constraint", ALL_PINS, *requirements]
        if self._uv:
            options, variables = for_uv(self._settings)
            if _succeeds(self._uv, "pip", *arguments, "pip", "--python", PYTHON, *options, variables=variables):
                return
            _say("uv has failed. Trying pip ...")
            self._uv = None
        _check(PYTHON, "-m", "ensurepip", "--default-pip")
        _check(PYTHON, "-m", "pip", *arguments, "--no-compile", "--disable-pip-version-check")


def pip_settings(listed: str) -> dict[str, str]:
    """What holds for `pip install`, from the lines of `pip config list`, such as `global.cert='/etc/ca.pem'`."""
    lines = dict(line.split("=", 1) for line in listed.splitlines() if "=" in line)
    settings = {}
    for section in ("global.", "install.", ":env:."):  # A later one overrules an earlier one.
        for name, value in lines.items():
            if name.startswith(section) and (text := ast.literal_eval(value).strip()):
                settings[name.removeprefix(section)] = text
    return settings


def for_uv(settings: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The options and variables with which uv looks for packages where pip would."""
    options = ["--index-strategy", "unsafe-best-match"]  # pip, too, looks in all indexes. The versions are pinned.
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        options.append("--no-index")
    variables = {variable: settings[name] for name, variable in UV_VARIABLES.items() if name in settings}
    for variable, separator in (("UV_EXTRA_INDEX_URL", " "), ("UV_INSECURE_HOST", " "), ("UV_FIND_LINKS", ",")):
        if variable in variables:
            variables[variable] = separator.join(variables[variable].split())
    return options, variables


def _added_extras() -> list[str]:
    return ADDED_EXTRAS.read_text().split(",") if ADDED_EXTRAS.exists() else []


@contextmanager
def _alone() -> Iterator[None]:
    """A second first command waits here, and then finds the work done."""
    with (ROOT / "run").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _succeeds(*command: str | Path, variables: Mapping[str, str] | None = None) -> bool:
    """Standard output stays free for the results of the command that is waiting."""
    environment = {**os.environ, **(variables or {})}
    done = subprocess.run(command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=2, check=False)
    return done.returncode == 0


def _check(*command: str | Path) -> None:
    if not _succeeds(*command):
        raise InstallationFailed


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        update(*sys.argv[1:])
    except InstallationFailed:
        sys.exit(
            "The installation failed; see above. Check the network (on Debian also the package python3-venv), "
            "then run this command again."
        )
