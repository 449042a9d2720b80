"""One probe for each agent: it runs the agent, and returns the skills that are not built in."""

from collections.abc import Callable

from probes import claude, commands, prompts
from session import LoadedSkill, Session

PROBES: dict[str, Callable[[Session], list[LoadedSkill]]] = {
    "claude-code": claude.probe_claude_code,
    "codex": commands.probe_codex,
    "gemini": commands.probe_gemini,
    "copilot": commands.probe_copilot,
    "opencode": commands.probe_opencode,
    "opencode-prompt": prompts.probe_opencode,
    "cline": prompts.probe_cline,
    "crush": prompts.probe_crush,
    "kilo": prompts.probe_kilo,
    "kimi-code-cli": prompts.probe_kimi,
    "mistral-vibe": prompts.probe_vibe,
    "openclaw": commands.probe_openclaw,
    "pi": prompts.probe_pi,
    "qwen-code": prompts.probe_qwen,
}
