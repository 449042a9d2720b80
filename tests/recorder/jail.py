"""Runs a probe in new network, mount and PID namespaces.

The agent gets an empty environment and only a loopback interface. Its file system has the sandbox
and, read-only, the system directories, Node.js and its own installation.
"""

import encodings.idna  # noqa: F401  # `http.server` imports it lazily, which fails after `chroot`.
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cases import Case
from mock_server import MockServer
from probes import PROBES
from releases import Installation
from session import LoadedSkill, ProbeError, Session

SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
TIMEOUT_SECONDS = 300


def run_probe(
    installation: Installation, case: Case, sandbox: Path, probe_name: str | None = None
) -> list[LoadedSkill]:
    """The skills that the agent loads in `sandbox`. `probe_name` defaults to the agent's id."""
    node = shutil.which("node")
    command = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child"]
    if os.geteuid() != 0:
        command.append("--map-root-user")
    with tempfile.TemporaryDirectory(prefix="jail-") as root:
        job = {
            "root": root,
            "probe": probe_name or installation.agent,
            "installation": str(installation.directory),
            "executable": str(installation.executable),
            "node": node and os.path.realpath(node),
            "sandbox": str(sandbox),
            "case": case,
        }
        try:
            result = subprocess.run(
                [*command, sys.executable, "-B", __file__],
                input=json.dumps(job).encode(),
                env={"PATH": SYSTEM_PATH, "LANG": "C.UTF-8"},
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise ProbeError(f"timed out after {TIMEOUT_SECONDS}s") from error
    if result.returncode != 0:
        raise ProbeError(result.stderr.decode(errors="replace")[-1500:].strip())
    return [LoadedSkill(**skill) for skill in json.loads(result.stdout)]


def bind_path(root: str, source: str, target: str | None = None, mode: str = "ro") -> None:
    mount_point = Path(root + (target or source))
    mount_point.parent.mkdir(parents=True, exist_ok=True)
    if Path(source).is_dir():
        mount_point.mkdir(exist_ok=True)
    else:
        mount_point.touch()
    subprocess.run(["mount", "--bind", "-o", mode, source, mount_point], check=True)


def enter_jail(job: dict[str, Any]) -> None:
    root, sandbox = job["root"], job["sandbox"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", root], check=True)
    for name in ("etc", "proc", "tmp", "dev"):
        Path(root, name).mkdir()
    for name in ("/usr", "/bin", "/sbin", "/lib", "/lib64"):
        if Path(name).is_symlink():
            Path(root + name).symlink_to(Path(name).readlink())
        elif Path(name).is_dir():
            bind_path(root, name)
    for name in ("null", "zero", "random", "urandom"):
        bind_path(root, f"/dev/{name}", mode="rw")
    Path(root, "dev/fd").symlink_to("/proc/self/fd")
    subprocess.run(["mount", "-t", "proc", "proc", f"{root}/proc"], check=True)
    bind_path(root, sandbox, mode="rw")
    bind_path(root, job["installation"])
    if job["node"]:
        bind_path(root, job["node"], "/opt/node/bin/node")
    if Path(sandbox, "managed").exists():
        bind_path(root, f"{sandbox}/managed", "/etc/claude-code")
    Path(root, "etc/passwd").write_text(f"probe:x:0:0::{sandbox}/home:/bin/bash\n")
    Path(root, "etc/hosts").write_text("127.0.0.1 localhost\n")
    os.chroot(root)
    os.chdir(Path(sandbox, job["case"]["cwd"]))


def run_job(job: dict[str, Any]) -> None:
    enter_jail(job)
    case, sandbox = job["case"], Path(job["sandbox"])
    environment = {
        "HOME": f"{sandbox}/home",
        "PATH": f"/opt/node/bin:{SYSTEM_PATH}",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "DO_NOT_TRACK": "1",
        **case.get("env", {}),
    }
    server = MockServer(case.get("touched", []))
    try:
        skills = PROBES[job["probe"]](Session(job["executable"], sandbox, environment, server))
    except ProbeError as error:
        sys.exit(str(error))
    finally:
        (sandbox / "requests.json").write_text(json.dumps(server.requests, indent=1))
    json.dump([asdict(skill) for skill in skills], sys.stdout)


if __name__ == "__main__":
    run_job(json.load(sys.stdin))
