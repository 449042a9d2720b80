"""Verifies that `skills disable` and `skills enable` take effect in the real agent."""

import json
import os
import subprocess
from pathlib import Path

from cases import Case, build_sandbox, write_entry
from jail import run_probe
from releases import Installation
from session import ProbeError

AGENTS_WITHOUT_SETTING = {"cline", "crush", "kimi-code-cli"}
# OpenCode's own list includes denied skills.
PROBE_NAMES = {"opencode": "opencode-prompt"}


def run_skills(binary: Path, sandbox: Path, arguments: list[str]) -> str:
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(sandbox / "home"),
        "SKILLS_MANAGED_DIR": str(sandbox / "managed"),
    }
    result = subprocess.run(
        [binary, *arguments],
        cwd=sandbox / "repo",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise ProbeError(f"`skills {' '.join(arguments)}` failed: {result.stderr}")
    return result.stdout


def write_skill(directory: Path) -> None:
    content = f"---\nname: {directory.name}\ndescription: Does a thing.\n---\nBody line.\n"
    write_entry(directory / "SKILL.md", content)


def verify_activation(installation: Installation, binary: Path, sandbox: Path) -> list[str]:
    """Returns one line for each step after which the agent lists unexpected skills."""
    agent = installation.agent
    case: Case = {"cwd": "repo", "git_roots": ["repo"]}
    build_sandbox(case, sandbox)
    for scope, options in (("project", []), ("user", ["--global"])):
        for name in (f"{scope}-toggled", f"{scope}-control"):
            write_skill(sandbox / "source" / name)
            source = str(sandbox / "source" / name)
            import_options = ["--agent", agent, "--enable", "--yes", *options]
            run_skills(binary, sandbox, ["import", source, *import_options])
    report = run_skills(binary, sandbox, ["list", "--agent", agent, "--format", "json"])
    active_names = set()
    for skill in json.loads(report)["skills"]:
        if skill["status"] == "active" and skill["path"]:
            active_names.add(skill["name"])
            skills_directory = Path(skill["path"]).parents[1]
            write_skill(skills_directory.with_name("skills-disabled") / "never-loaded")
    toggled_names = {name for name in active_names if name.endswith("-toggled")}
    if "user-toggled" not in toggled_names:
        raise ProbeError(f"`skills list` reports only {sorted(active_names)} as active")

    steps = {"import": active_names}
    if agent not in AGENTS_WITHOUT_SETTING:
        steps |= {"disable": active_names - toggled_names, "enable": active_names}
    differences = []
    for command, expected in steps.items():
        if command != "import":
            for name in sorted(toggled_names):
                options = ["--global"] if name.startswith("user") else []
                run_skills(binary, sandbox, [command, name, "--agent", agent, "--yes", *options])
        skills = run_probe(installation, case, sandbox, PROBE_NAMES.get(agent))
        actual = {skill.name for skill in skills}
        if actual != expected:
            differences.append(
                f"after {command}: expected {sorted(expected)}, got {sorted(actual)}"
            )
    return differences
