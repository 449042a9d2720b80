"""Probes for the agents that have a command that lists skills."""

import json
import re
from pathlib import Path

from mock_server import Json
from session import LoadedSkill, ProbeError, Session, send_message

GEMINI_ENTRY = re.compile(
    r"^([^\n]*) \[(Enabled|Disabled)\][^\n]*\n  Description: ?.*?\n  Location: +([^\n]*)$",
    re.MULTILINE | re.DOTALL,
)


def collect_enabled_skills(session: Session, entries: list[Json]) -> list[LoadedSkill]:
    skills = []
    for entry in entries:
        path = entry.get("path") or entry.get("location") or ""
        if entry.get("enabled", True) and session.contains_path(path):
            skill_file = path.removesuffix("/SKILL.md") + "/SKILL.md"
            skills.append(LoadedSkill(entry["name"], path=skill_file))
    return skills


def probe_codex(session: Session) -> list[LoadedSkill]:
    process = session.start_agent(["app-server"])

    def call_method(method: str, parameters: Json) -> Json:
        send_message(process, {"id": method, "method": method, "params": parameters})
        for line in process.stdout or []:
            response = json.loads(line)
            if response.get("id") == method:
                if "error" in response:
                    raise ProbeError(f"{method} failed: {response['error']}")
                return dict(response["result"])
        raise ProbeError(f"no response to {method}")

    call_method("initialize", {"clientInfo": {"name": "recorder", "version": "0"}})
    send_message(process, {"method": "initialized"})
    result = call_method("skills/list", {"cwds": [str(Path.cwd())], "forceReload": True})
    return collect_enabled_skills(session, result["data"][0]["skills"])


def probe_gemini(session: Session) -> list[LoadedSkill]:
    output = session.run_agent(["skills", "list", "--all"], GEMINI_CLI_TRUST_WORKSPACE="true")
    entries = [
        {"name": name, "enabled": status == "Enabled", "path": path}
        for name, status, path in GEMINI_ENTRY.findall(output)
    ]
    return collect_enabled_skills(session, entries)


def probe_copilot(session: Session) -> list[LoadedSkill]:
    output = session.run_agent(["skill", "list", "--json"], COPILOT_AUTO_UPDATE="false")
    return collect_enabled_skills(session, json.loads(output))


def probe_opencode(session: Session) -> list[LoadedSkill]:
    """Includes the skills that `permission.skill` denies."""
    output = session.run_agent(
        ["debug", "skill", "--pure"],
        OPENCODE_DISABLE_MODELS_FETCH="1",
        OPENCODE_DISABLE_AUTOUPDATE="1",
    )
    return collect_enabled_skills(session, json.loads(output))


def probe_openclaw(session: Session) -> list[LoadedSkill]:
    """The workspace is the repository root, or else the working directory."""
    cwd = Path.cwd()
    workspace = next((path for path in (cwd, *cwd.parents) if (path / ".git").exists()), cwd)
    output = session.run_agent(
        ["skills", "list", "--json"],
        OPENCLAW_NO_AUTO_UPDATE="1",
        OPENCLAW_WORKSPACE_DIR=str(workspace),
    )
    bundled_sources = ("openclaw-bundled", "openclaw-custodian", "openclaw-extra")
    return [
        LoadedSkill(entry["name"], entry["description"])
        for entry in json.loads(output)["skills"]
        if entry["modelVisible"] and entry["source"] not in bundled_sources
    ]
