"""The observed agents, and how to install the latest release of each."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Release:
    directory_name: str
    registry: Literal["npm", "pypi", "conda-forge"]
    package: str
    executable_pattern: str
    """A glob relative to the installation directory."""


def define_npm_release(directory_name: str, package: str, executable_pattern: str) -> Release:
    return Release(directory_name, "npm", package, f"node_modules/{executable_pattern}")


RELEASES = {
    "claude-code": define_npm_release(
        "claude", "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude"
    ),
    "codex": define_npm_release(
        "codex", "@openai/codex", "@openai/codex-linux-*/vendor/*/bin/codex"
    ),
    "gemini": define_npm_release("gemini", "@google/gemini-cli", ".bin/gemini"),
    "copilot": define_npm_release("copilot", "@github/copilot", "@github/copilot-linux-*/copilot"),
    "opencode": define_npm_release("opencode", "opencode-ai", "opencode-linux-*/bin/opencode"),
    "cline": define_npm_release("cline", "cline", "@cline/cli-linux-*/bin/cline"),
    "crush": Release("crush", "conda-forge", "crush", "bin/crush"),
    "kilo": define_npm_release(
        "kilo", "@kilocode/cli-linux-x64", "@kilocode/cli-linux-x64/bin/kilo"
    ),
    "kimi-code-cli": define_npm_release("kimi", "@moonshot-ai/kimi-code", ".bin/kimi"),
    "mistral-vibe": Release("vibe", "pypi", "mistral-vibe", "bin/vibe"),
    "openclaw": define_npm_release("openclaw", "openclaw", ".bin/openclaw"),
    "pi": define_npm_release("pi", "@earendil-works/pi-coding-agent", ".bin/pi"),
    "qwen-code": define_npm_release("qwen", "@qwen-code/qwen-code", ".bin/qwen"),
}


class InstallError(Exception):
    """An agent is not installed, or its installation failed."""


@dataclass(frozen=True)
class Installation:
    agent: str
    directory: Path
    executable: Path
    version: str


def build_install_commands(release: Release, directory: Path) -> list[list[str]]:
    create_environment = ["micromamba", "create", "--yes", "--prefix", str(directory)]
    create_environment += ["--override-channels", "--channel", "conda-forge"]
    match release.registry:
        case "npm":
            package = f"{release.package}@latest"
            return [["npm", "install", "--ignore-scripts", "--prefix", str(directory), package]]
        case "conda-forge":
            return [[*create_environment, release.package]]
        case "pypi":
            # The interpreter must be inside `directory`, because the jail mounts nothing else.
            pip_install = [str(directory / "bin/pip"), "install", release.package]
            return [[*create_environment, "python=3.13", "pip"], pip_install]


def install_latest(agent: str, agents_directory: Path) -> None:
    release = RELEASES[agent]
    directory = agents_directory / release.directory_name
    if (directory / "conda-meta").is_dir():
        shutil.rmtree(directory)
    for command in build_install_commands(release, directory):
        try:
            result = subprocess.run(command, capture_output=True, text=True, check=False)
        except OSError as error:
            raise InstallError(f"failed to start {command[0]}: {error}") from error
        if result.returncode != 0:
            raise InstallError(f"`{' '.join(command)}` failed: {result.stderr[-1000:]}")


def read_version(release: Release, directory: Path) -> str:
    match release.registry:
        case "npm":
            metadata_file = directory / "node_modules" / release.package / "package.json"
        case "conda-forge":
            metadata_file = max(directory.glob(f"conda-meta/{release.package}-*.json"))
        case "pypi":
            pattern = f"lib/*/site-packages/{release.package.replace('-', '_')}-*.dist-info"
            return max(directory.glob(pattern)).stem.partition("-")[2]
    return str(json.loads(metadata_file.read_bytes())["version"])


def find_installation(agent: str, agents_directory: Path) -> Installation:
    release = RELEASES[agent]
    directory = agents_directory / release.directory_name
    # The shortest path is the default build, without a suffix such as `-musl`.
    executables = sorted(directory.glob(release.executable_pattern), key=lambda p: len(str(p)))
    if not executables:
        raise InstallError(f"no file matches {directory / release.executable_pattern}")
    return Installation(agent, directory, executables[0], read_version(release, directory))
