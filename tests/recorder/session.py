"""What a probe uses to run an agent. It exists only inside the jail."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mock_server import MockServer, iter_texts

POLL_INTERVAL_SECONDS = 0.05


class ProbeError(Exception):
    """The agent failed, so its result is unknown."""


@dataclass(frozen=True)
class LoadedSkill:
    name: str
    text: str = ""
    """The description as the model receives it."""
    path: str = ""


@dataclass
class Session:
    executable: str
    sandbox: Path
    environment: dict[str, str]
    server: MockServer

    def resolve_directory(self, variable: str, default_path: str) -> Path:
        """The directory that `variable` names, or `~/<default_path>` if it is unset."""
        return Path(self.environment.get(variable, self.sandbox / "home" / default_path))

    def contains_path(self, path: str) -> bool:
        """Whether `path` is a file of the case, and not a skill that the agent unpacked."""
        is_unpacked = "/home/.cache/" in path or "/skills/.system/" in path
        return Path(path).is_relative_to(self.sandbox) and not is_unpacked

    def start_agent(self, arguments: list[str]) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.executable, *arguments],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def run_agent(self, arguments: list[str], **variables: str) -> str:
        """Returns stdout, through a file, because some agents exit before a pipe has drained."""
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
            status = subprocess.call(
                [self.executable, *arguments],
                env=variables | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
            )
            stdout.seek(0)
            output = stdout.read()
        if status != 0:
            raise ProbeError(f"`{' '.join(arguments)}` exited with status {status}: {output}")
        return output

    def capture_prompt(self, arguments: list[str], **variables: str) -> str:
        """Runs the agent until its first request that declares tools, and returns that text."""
        with subprocess.Popen(
            [self.executable, *arguments],
            env=variables | self.environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        ) as process:
            while not self.server.requests and process.poll() is None:
                time.sleep(POLL_INTERVAL_SECONDS)
            process.kill()
        if not self.server.requests:
            raise ProbeError(f"the agent exited with status {process.returncode} before a request")
        return "\n".join(iter_texts(self.server.requests[0]))


def send_message(process: "subprocess.Popen[str]", message: dict[str, Any]) -> None:
    print(json.dumps(message), file=process.stdin, flush=True)


def write_json(path: Path, value: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
