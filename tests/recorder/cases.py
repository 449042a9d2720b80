"""Reads, builds, compares and rewrites the cases in fixtures/conformance."""

import base64
import hashlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from session import LoadedSkill

Case = dict[str, Any]

REPOSITORY = Path(__file__).resolve().parents[2]
CASES_DIRECTORY = REPOSITORY / "fixtures/conformance"
MAX_LITERAL_LENGTH = 300
INPUT_KEYS = {"id", "agent", "trees", "files", "git_roots", "git", "cwd", "env", "touched"}
RESULT_KEYS = {"listed", "loaded", "winners"}


def read_case_files() -> dict[Path, list[Case]]:
    files = {path: json.loads(path.read_bytes()) for path in sorted(CASES_DIRECTORY.glob("*.json"))}
    for path, cases in files.items():
        for case in cases:
            if unknown_keys := case.keys() - INPUT_KEYS - RESULT_KEYS:
                raise ValueError(f"{path}: {case['id']} has unknown keys {sorted(unknown_keys)}")
    return files


def write_case_file(path: Path, cases: list[Case]) -> None:
    path.write_text(json.dumps(cases, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_entry(path: Path, content: str | dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
    elif "symlink" in content:
        path.symlink_to(content["symlink"])
    elif "base64" in content:
        path.write_bytes(base64.b64decode(content["base64"]))
    elif "parts" in content:
        path.write_bytes("".join(text * count for text, count in content["parts"]).encode())
    else:
        path.mkdir(exist_ok=True)


def build_sandbox(template: Case, sandbox: Path) -> Case:
    """Creates the case's files in `sandbox`, and returns the case with `@SANDBOX@` expanded."""
    case: Case = json.loads(json.dumps(template).replace("@SANDBOX@", str(sandbox)))
    for name in ("home", "repo"):
        (sandbox / name).mkdir(parents=True, exist_ok=True)
    for directory, tree_name in case.get("trees", {}).items():
        tree = json.loads((CASES_DIRECTORY / f"trees/{tree_name}.json").read_bytes())
        for name, content in tree.items():
            write_entry(sandbox / directory / name, content)
    for name, content in case.get("files", {}).items():
        write_entry(sandbox / name, content)
    init_commands = [["init", "-q", root] for root in case.get("git_roots", [])]
    for arguments in init_commands + case.get("git", []):
        subprocess.run(
            ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments],
            cwd=sandbox,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
            check=True,
            capture_output=True,
        )
    (sandbox / case["cwd"]).mkdir(parents=True, exist_ok=True)
    return case


def abbreviate_text(text: str) -> str | dict[str, str]:
    if len(text) <= MAX_LITERAL_LENGTH:
        return text
    return {"sha": hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:10]}


def build_result(case: Case, skills: list[LoadedSkill], sandbox: Path) -> Case:
    """Converts `skills` to the result keys that `case` records."""
    if "listed" in case or case["agent"] == "claude-code":
        return {"listed": {skill.name: abbreviate_text(skill.text) for skill in skills}}
    result: Case = {"loaded": sorted({skill.name for skill in skills})}
    if "winners" in case:
        result["winners"] = {
            name: sorted(os.path.relpath(s.path, sandbox) for s in skills if s.name == name)
            for name in case["winners"]
        }
    return result


def find_differences(case: Case, result: Case) -> list[str]:
    differences = []
    for key, actual in result.items():
        expected = case.get(key, {})
        if key == "loaded":
            expected, actual = dict.fromkeys(expected, "loaded"), dict.fromkeys(actual, "loaded")
        for name in sorted({*expected, *actual}):
            if expected.get(name) != actual.get(name):
                differences.append(f"{name}: was {expected.get(name)!r}, now {actual.get(name)!r}")
    return differences
