"""Reads the listing that Claude Code sends to the mock server."""

import json
import re
from collections.abc import Iterator

from mock_server import Json, iter_texts
from session import LoadedSkill, ProbeError, Session, send_message

OVER_BUDGET_NOTE = "\n\nThis list is shortened to save room"
SCOPE_NOTE = re.compile(r" \((from|scoped to) \S+ — [^()]*\)$")


def run_conversation(session: Session) -> list[Json]:
    session.environment |= {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": session.server.url,
    }
    formats = ["--input-format", "stream-json", "--output-format", "stream-json"]
    process = session.start_agent(["-p", "--verbose", *formats, "--allowedTools", "Read"])
    assert process.stdin and process.stdout
    request = {"subtype": "initialize"}
    send_message(process, {"type": "control_request", "request_id": "1", "request": request})
    events = []
    for line in process.stdout:
        events.append(json.loads(line))
        if events[-1]["type"] == "control_response":
            send_message(process, {"type": "user", "message": {"role": "user", "content": "hello"}})
        elif events[-1]["type"] == "result":
            process.stdin.close()
    process.wait()
    return events


def parse_listing(listing: Json) -> Iterator[LoadedSkill]:
    """A description may span lines, so an entry ends where the next name starts."""
    text = listing["content"].partition(OVER_BUDGET_NOTE)[0]
    headers: list[re.Match[str]] = []
    for name in listing["names"]:
        pattern = re.compile(rf"^- ({re.escape(name)})(?: \(.*?\))?(?:: |$)", re.MULTILINE)
        header = pattern.search(text, headers[-1].end() if headers else 0)
        if header is None:
            raise ProbeError(f"the listing has no entry for {name!r}")
        headers.append(header)
    end_offsets = [header.start() - 1 for header in headers[1:]] + [len(text)]
    for header, end_offset in zip(headers, end_offsets, strict=False):
        yield LoadedSkill(header[1], SCOPE_NOTE.sub("", text[header.end() : end_offset]))


def probe_claude_code(session: Session) -> list[LoadedSkill]:
    events = run_conversation(session)
    init_event = next((event for event in events if event.get("subtype") == "init"), None)
    if init_event is None or not session.server.requests:
        raise ProbeError("Claude Code sent no request")
    response = next(event for event in events if event["type"] == "control_response")
    commands = response["response"]["response"]["commands"]
    bundled_names = {"keybindings-help"} | {c["name"] for c in commands if c.get("builtin")}
    bundled_names -= {command["name"] for command in commands if not command.get("builtin")}

    # The request does not delimit a listing, but the transcript does.
    prompt = "\n".join(iter_texts(session.server.requests))
    config_directory = session.resolve_directory("CLAUDE_CONFIG_DIR", ".claude")
    skills: list[LoadedSkill] = []
    for transcript in config_directory.glob(f"projects/*/{init_event['session_id']}.jsonl"):
        for line in transcript.read_bytes().splitlines():
            listing = json.loads(line).get("attachment", {})
            if listing.get("type") == "skill_listing" and listing["content"].strip() in prompt:
                skills += parse_listing(listing)
    return [skill for skill in skills if skill.name not in bundled_names]
