"""The files in `deploy/`, as far as they can be tried without Docker."""

import ctypes
import ipaddress
import json
import os
import re
import shutil
import subprocess
import tempfile

import pytest
import yaml

from kuhcrawl import config
from kuhcrawl.cli import COMMANDS
from kuhcrawl.services.programs import PROGRAMS
from tests.conftest import ROOT

DEPLOY = ROOT / "deploy"
NOBODY = 65534
ALLOW, FAIL_WITH, EQUALS = 0x7FFF0000, 0x00050000, 4  # From seccomp.h.


def compose_file(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def test_the_deployment_files_name_real_paths_settings_and_commands():
    dockerfile, compose, unit = (
        (ROOT / "deploy" / name).read_text() for name in ("Dockerfile", "compose.yaml", "kuhcrawl.service")
    )
    copied = [path for line in re.findall(r"^COPY (?!--)(.*) \S+$", dockerfile, re.MULTILINE) for path in line.split()]
    assert {"kuhcrawl", "spiders", "pipelines"} < set(copied)
    assert all((ROOT / path).exists() for path in copied)
    assert {name.lower() for name in re.findall(r"KUHCRAWL_(\w+)", dockerfile + compose + unit)} < set(config.SETTINGS)
    cluster = (ROOT / "deploy/cluster.compose.yaml").read_text()
    assert {name.lower() for name in re.findall(r"KUHCRAWL_(\w+)", cluster)} < set(config.SETTINGS)
    assert set(re.findall(r"bin/kuhcrawl (\w+)", unit)) == {"up", "services"} < set(COMMANDS)
    assert f"meilisearch:v{PROGRAMS['meili'].version}" in compose


@pytest.mark.parametrize("name", ["compose.yaml", "cluster.compose.yaml"])
def test_mongosh_sends_no_telemetry_and_the_image_gets_its_seccomp_profile(name):
    services = compose_file(name)["services"].values()
    [with_shell] = [each for each in services if "mongosh" in str([each.get("command"), each.get("healthcheck")])]
    assert "./mongosh.conf:/etc/mongosh.conf:ro" in with_shell["volumes"]
    assert compose_file("mongosh.conf")["mongosh"]["forceDisableTelemetry"] is True
    assert {each["security_opt"][0] for each in services if "build" in each} == {"seccomp=./seccomp.json"}


def test_the_sentinels_know_each_redis_by_a_fixed_address():
    cluster = compose_file("cluster.compose.yaml")
    services, [network] = cluster["services"], cluster["networks"]["default"]["ipam"]["config"]
    fixed = [services[f"redis{number}"]["networks"]["default"]["ipv4_address"] for number in (1, 2, 3)]
    for address in map(ipaddress.ip_address, fixed):
        assert address in ipaddress.ip_network(network["subnet"])
        assert address not in ipaddress.ip_network(network["ip_range"])
    sentinel, server = (services[name]["command"][-1] for name in ("sentinel1", "redis1"))
    assert f"monitor kuhcrawl {fixed[0]} " in sentinel
    assert f"master:={fixed[0]}}}" in server
    assert not re.search("announce|resolve", sentinel + server)


def seccomp_loader(without=()):
    """A function that puts its process under `seccomp.json`, through the library that Docker's runtime uses."""
    profile, library = json.loads((DEPLOY / "seccomp.json").read_text()), ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(FAIL_WITH | profile["defaultErrnoRet"]))
    for rule in profile["syscalls"]:
        conditions = rule.get("args", [])
        fields = [field for each in conditions for field in (each["index"] | EQUALS << 32, each["value"], 0)]
        for name in set(rule["names"]) - set(without):
            if (number := library.seccomp_syscall_resolve_name(name.encode())) >= 0:  # Else this machine lacks it.
                packed = (ctypes.c_uint64 * len(fields))(*fields)
                assert library.seccomp_rule_add_array(rules, ALLOW, number, len(conditions), packed) == 0
    return lambda: library.seccomp_load(rules)


@pytest.mark.slow
def test_chromium_runs_scripts_in_its_sandbox_under_the_seccomp_profile():
    user = NOBODY if os.geteuid() == 0 else None  # As root it would have no sandbox.
    if not shutil.which("chromium") or subprocess.run(["unshare", "--user", "true"], user=user).returncode:
        pytest.skip("no chromium on PATH, or no user namespaces")

    def render(without=()):
        page = "data:text/html,<script>document.write(6 * 7)</script>"
        command = ["chromium", "--headless", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--dump-dom"]
        with tempfile.TemporaryDirectory() as home:
            os.chown(home, user or -1, -1)
            options = {"cwd": home, "env": {"HOME": home, "PATH": os.environ["PATH"]}, "user": user, "timeout": 120}
            return subprocess.run([*command, page], preexec_fn=seccomp_loader(without), capture_output=True, **options)

    assert b">42<" in render().stdout
    assert b">42<" not in render(without=["unshare", "chroot"]).stdout
