"""Probes that read the listing from an agent's request to the Chat Completions API."""

import html
import json
import re
from pathlib import Path

from session import LoadedSkill, Session, write_json

XML_ENTRY = re.compile(
    r"<skill>\s*<name>([^<]*)</name>\s*<description>(.*?)</description>\s*"
    r"<(?:location|path)>([^<]*)</",
    re.DOTALL,
)
KIMI_SECTION = re.compile(r"^### (?:Project|User|Extra)\n(.*?)(?=^### )", re.MULTILINE | re.DOTALL)
KIMI_ENTRY = re.compile(
    r"^- ([^\n]*?): (.*?)(?=\n  Workspace: |\n- |\n\Z)", re.MULTILINE | re.DOTALL
)


def parse_xml_entries(prompt: str) -> list[LoadedSkill]:
    entries = XML_ENTRY.findall(prompt)
    return [LoadedSkill(*(html.unescape(field) for field in entry)) for entry in entries]


def parse_sandbox_entries(session: Session, prompt: str) -> list[LoadedSkill]:
    skills = parse_xml_entries(prompt)
    return [s for s in skills if session.contains_path(s.path.removeprefix("file://"))]


def probe_qwen(session: Session) -> list[LoadedSkill]:
    prompt = session.capture_prompt(
        ["--auth-type", "openai", "-p", "hi"],
        OPENAI_BASE_URL=f"{session.server.url}/v1",
        OPENAI_API_KEY="dummy",
        OPENAI_MODEL="mock",
        QWEN_TELEMETRY_ENABLED="0",
    )
    # Each value is on its own line. The location is the scope, which also ends the description.
    return [
        LoadedSkill(skill.name.strip(), skill.text[1:].removesuffix(f" ({scope})\n"))
        for skill in parse_xml_entries(prompt)
        if (scope := skill.path.strip()) in ("project", "user")
    ]


def probe_pi(session: Session) -> list[LoadedSkill]:
    provider = {
        "baseUrl": f"{session.server.url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "mock"}],
    }
    directory = session.resolve_directory("PI_CODING_AGENT_DIR", ".pi/agent")
    write_json(directory / "models.json", {"providers": {"mock": provider}})
    arguments = ["--approve", "--model", "mock/mock", "-p", "hi"]
    prompt = session.capture_prompt(arguments, PI_OFFLINE="1", PI_TELEMETRY="0")
    return parse_sandbox_entries(session, prompt)


def probe_kimi(session: Session) -> list[LoadedSkill]:
    prompt = session.capture_prompt(
        ["-p", "hi"],
        KIMI_MODEL_NAME="mock",
        KIMI_MODEL_API_KEY="dummy",
        KIMI_MODEL_BASE_URL=f"{session.server.url}/v1",
        KIMI_MODEL_PROVIDER_TYPE="openai",
        KIMI_DISABLE_TELEMETRY="1",
        KIMI_CODE_NO_AUTO_UPDATE="1",
    )
    sections = KIMI_SECTION.findall(prompt.partition("Current available skills:")[2])
    return [LoadedSkill(*entry) for section in sections for entry in KIMI_ENTRY.findall(section)]


def probe_cline(session: Session) -> list[LoadedSkill]:
    session.environment |= {"CLINE_TELEMETRY_DISABLED": "1", "CLINE_NO_AUTO_UPDATE": "1"}
    provider = ["--provider", "openai-compatible", "--apikey", "dummy", "--modelid", "mock"]
    session.run_agent(["auth", *provider, "--baseurl", f"{session.server.url}/v1"])
    listing = re.search(
        r"Available skills: (.*)\.$", session.capture_prompt(["say hi"]), re.MULTILINE
    )
    return [LoadedSkill(name) for name in listing[1].split(", ")] if listing else []


def probe_opencode_fork(session: Session, variable_prefix: str) -> list[LoadedSkill]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{session.server.url}/v1", "apiKey": "dummy"},
        "models": {"mock": {}},
    }
    variables = {
        f"{variable_prefix}_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}}),
        f"{variable_prefix}_DISABLE_MODELS_FETCH": "1",
        f"{variable_prefix}_DISABLE_AUTOUPDATE": "1",
        f"{variable_prefix}_TELEMETRY_LEVEL": "off",
    }
    prompt = session.capture_prompt(["run", "--pure", "--model", "mock/mock", "hi"], **variables)
    return parse_sandbox_entries(session, prompt)


def probe_opencode(session: Session) -> list[LoadedSkill]:
    return probe_opencode_fork(session, "OPENCODE")


def probe_kilo(session: Session) -> list[LoadedSkill]:
    return probe_opencode_fork(session, "KILO")


def probe_vibe(session: Session) -> list[LoadedSkill]:
    provider = {"name": "mock", "api_base": f"{session.server.url}/v1", "backend": "generic"}
    prompt = session.capture_prompt(
        ["--trust", "-p", "hi"],
        VIBE_PROVIDERS=json.dumps([provider]),
        VIBE_MODELS=json.dumps([{"name": "mock", "provider": "mock", "alias": "mock"}]),
        VIBE_ACTIVE_MODEL="mock",
        VIBE_ENABLE_TELEMETRY="false",
        VIBE_ENABLE_UPDATE_CHECKS="false",
    )
    return [s for s in parse_sandbox_entries(session, prompt) if not s.name.startswith("vibe:")]


def probe_crush(session: Session) -> list[LoadedSkill]:
    provider = {
        "type": "openai-compat",
        "base_url": f"{session.server.url}/v1",
        "api_key": "dummy",
        "models": [{"id": "mock", "context_window": 200_000, "default_max_tokens": 100}],
    }
    options = {"disable_provider_auto_update": True}
    directory = Path("/tmp/crush")
    write_json(directory / "crush.json", {"providers": {"mock": provider}, "options": options})
    prompt = session.capture_prompt(
        ["run", "hi"], CRUSH_GLOBAL_DATA=str(directory), CRUSH_DISABLE_METRICS="1"
    )
    # A location is relative if its directory in the settings is.
    return [skill for skill in parse_xml_entries(prompt) if Path(skill.path).is_file()]
