//! The table of agents. To add an agent, add a row.
//!
//! The ids and install directories of all but the core agents agree with `npx skills` 1.12.2.

use super::agent_spec::AgentCapability::{Commands, DirectoryNameRules, Hooks, Plugins};
use super::agent_spec::AgentSpec;
use super::directories::{BaseDirectory, SHARED_DIRECTORY, SHARED_USER_DIRECTORY};
use super::models::declarative::definitions::{
    self, CLINE_HOME, KIMI_HOME, OPENCLAW_HOME, PI_HOME, QWEN_HOME, VIBE_HOME,
};
use super::models::{claude, codex, copilot, gemini, opencode};

const HOME: BaseDirectory = BaseDirectory::HOME;
const XDG_CONFIG: BaseDirectory = BaseDirectory::XDG_CONFIG;
const AUTOHAND_HOME: BaseDirectory = BaseDirectory::from_variable("AUTOHAND_HOME", ".autohand");
const GROK_HOME: BaseDirectory = BaseDirectory::from_variable("GROK_HOME", ".grok");
const HERMES_HOME: BaseDirectory = BaseDirectory::from_variable("HERMES_HOME", ".hermes");
const REASONIX_HOME: BaseDirectory = BaseDirectory::from_variable("REASONIX_HOME", ".reasonix");
const SARVAM_HOME: BaseDirectory = BaseDirectory::from_variable("SARVAM_HOME", ".sarvam");

/// The number of leading rows that `--agent all` selects even if they are not in use.
pub(super) const CORE_AGENT_COUNT: usize = 5;

const fn build_shared_agent(id: &'static str, display_name: &'static str) -> AgentSpec {
    AgentSpec::new(id, display_name, SHARED_DIRECTORY, SHARED_USER_DIRECTORY)
}

pub(super) const AGENT_TABLE: &[AgentSpec] = &[
    AgentSpec::new(
        "claude-code",
        "Claude Code",
        claude::SKILLS_DIRECTORY,
        claude::HOME.join("skills"),
    )
    .with_capabilities(&[Plugins, Commands, Hooks, DirectoryNameRules])
    .with_aliases(&["claude"])
    .with_user_markers(&[claude::HOME.join("")])
    .with_executable("claude", "@anthropic-ai/claude-code")
    .with_model(&claude::ClaudeCodeModel),
    AgentSpec::new("codex", "Codex", SHARED_DIRECTORY, SHARED_USER_DIRECTORY)
        .with_project_search_path(&[".codex/skills", SHARED_DIRECTORY])
        .with_user_search_path(&[codex::HOME.join("skills"), SHARED_USER_DIRECTORY])
        .with_user_markers(&[codex::HOME.join("")])
        .with_executable("codex", "@openai/codex")
        .with_model(&codex::CodexModel),
    AgentSpec::new("gemini", "Gemini CLI", ".gemini/skills", gemini::HOME.join(".gemini/skills"))
        .with_project_search_path(&[SHARED_DIRECTORY, ".gemini/skills"])
        .with_user_search_path(&[
            gemini::HOME.join(SHARED_DIRECTORY),
            gemini::HOME.join(".gemini/skills"),
        ])
        .with_aliases(&["gemini-cli"])
        .with_user_markers(&[gemini::HOME.join(".gemini")])
        .with_executable("gemini", "@google/gemini-cli")
        .with_model(&gemini::GeminiModel),
    AgentSpec::new("copilot", "Copilot CLI", ".github/skills", copilot::HOME.join("skills"))
        .with_project_search_path(&[".github/skills", SHARED_DIRECTORY, claude::SKILLS_DIRECTORY])
        .with_user_search_path(&[copilot::HOME.join("skills"), SHARED_USER_DIRECTORY])
        .with_aliases(&["github-copilot"])
        .with_user_markers(&[copilot::HOME.join("")])
        .with_executable("copilot", "@github/copilot")
        .with_model(&copilot::CopilotModel),
    AgentSpec::new("opencode", "OpenCode", ".opencode/skills", XDG_CONFIG.join("opencode/skills"))
        .with_project_search_path(&[
            ".opencode/skills",
            ".opencode/skill",
            SHARED_DIRECTORY,
            claude::SKILLS_DIRECTORY,
        ])
        .with_user_search_path(&[
            XDG_CONFIG.join("opencode/skills"),
            XDG_CONFIG.join("opencode/skill"),
        ])
        .with_user_markers(&[XDG_CONFIG.join("opencode")])
        .with_executable("opencode", "opencode-ai")
        .with_model(&opencode::OpenCodeModel),
    build_shared_agent("qwen-code", "Qwen Code")
        .with_project_search_path(&[".qwen/skills", SHARED_DIRECTORY])
        .with_user_search_path(&[QWEN_HOME.join("skills"), SHARED_USER_DIRECTORY])
        .with_aliases(&["qwen"])
        .with_user_markers(&[QWEN_HOME.join("")])
        .with_executable("qwen", "@qwen-code/qwen-code")
        .with_model(&definitions::QWEN),
    build_shared_agent("pi", "Pi")
        .with_project_search_path(&[".pi/skills", SHARED_DIRECTORY])
        .with_user_search_path(&[PI_HOME.join("skills"), SHARED_USER_DIRECTORY])
        .with_user_markers(&[PI_HOME.join("")])
        .with_executable("pi", "@earendil-works/pi-coding-agent")
        .with_model(&definitions::PI),
    build_shared_agent("kimi-code-cli", "Kimi Code CLI")
        .with_project_search_path(&[".kimi-code/skills", SHARED_DIRECTORY])
        .with_user_search_path(&[KIMI_HOME.join("skills"), SHARED_USER_DIRECTORY])
        .with_aliases(&["kimi", "kimi-code"])
        .with_user_markers(&[KIMI_HOME.join(""), HOME.join(".kimi")])
        .with_executable("kimi", "@moonshot-ai/kimi-code")
        .with_model(&definitions::KIMI),
    build_shared_agent("cline", "Cline")
        .with_project_search_path(&[
            SHARED_DIRECTORY,
            claude::SKILLS_DIRECTORY,
            ".cline/skills",
            ".clinerules/skills",
        ])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, CLINE_HOME.join("skills")])
        .with_user_markers(&[CLINE_HOME.join("")])
        .with_executable("cline", "cline")
        .with_model(&definitions::CLINE),
    AgentSpec::new("openclaw", "OpenClaw", SHARED_DIRECTORY, OPENCLAW_HOME.join("skills"))
        .with_project_search_path(&["skills", SHARED_DIRECTORY])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, OPENCLAW_HOME.join("skills")])
        .with_user_markers(&[OPENCLAW_HOME.join("")])
        .with_executable("openclaw", "openclaw")
        .with_model(&definitions::OPENCLAW),
    build_shared_agent("kilo", "Kilo Code")
        .with_project_search_path(&[
            ".kilo/skills",
            ".kilo/skill",
            ".kilocode/skills",
            SHARED_DIRECTORY,
            claude::SKILLS_DIRECTORY,
        ])
        .with_user_search_path(&[
            HOME.join(".kilo/skills"),
            HOME.join(".kilocode/skills"),
            XDG_CONFIG.join("kilo/skills"),
            SHARED_USER_DIRECTORY,
            HOME.join(claude::SKILLS_DIRECTORY),
        ])
        .with_user_markers(&[HOME.join(".kilo"), HOME.join(".kilocode"), XDG_CONFIG.join("kilo")])
        .with_executable("kilo", "@kilocode/cli")
        .with_model(&definitions::KILO),
    build_shared_agent("mistral-vibe", "Mistral Vibe")
        .with_project_search_path(&[".vibe/skills", SHARED_DIRECTORY])
        .with_user_search_path(&[VIBE_HOME.join("skills"), SHARED_USER_DIRECTORY])
        .with_aliases(&["vibe"])
        .with_user_markers(&[VIBE_HOME.join("")])
        .with_executable("vibe", "mistral_vibe")
        .with_model(&definitions::VIBE),
    AgentSpec::new("crush", "Crush", SHARED_DIRECTORY, XDG_CONFIG.join("crush/skills"))
        .with_project_search_path(&[SHARED_DIRECTORY, ".crush/skills"])
        .with_user_search_path(&[XDG_CONFIG.join("crush/skills"), XDG_CONFIG.join("agents/skills")])
        .with_user_markers(&[XDG_CONFIG.join("crush")])
        .with_executable("crush", "@charmland/crush")
        .with_model(&definitions::CRUSH),
    build_shared_agent("cursor", "Cursor")
        .with_project_search_path(&[
            SHARED_DIRECTORY,
            ".cursor/skills",
            claude::SKILLS_DIRECTORY,
            ".codex/skills",
        ])
        .with_user_search_path(&[
            SHARED_USER_DIRECTORY,
            HOME.join(".cursor/skills"),
            HOME.join(claude::SKILLS_DIRECTORY),
            HOME.join(".codex/skills"),
        ])
        .with_user_markers(&[HOME.join(".cursor")])
        .with_model(&definitions::CURSOR)
        .into_documented(),
    build_shared_agent("vscode", "VS Code")
        .with_project_search_path(&[SHARED_DIRECTORY, ".github/skills", claude::SKILLS_DIRECTORY])
        .with_user_search_path(&[
            SHARED_USER_DIRECTORY,
            HOME.join(".copilot/skills"),
            HOME.join(claude::SKILLS_DIRECTORY),
        ])
        .with_aliases(&["vs-code"])
        .with_user_markers(&[HOME.join(".vscode"), HOME.join(".vscode-server")])
        .with_model(&definitions::VSCODE)
        .into_documented(),
    AgentSpec::new("adal", "AdaL", ".adal/skills", HOME.join(".adal/skills"))
        .with_user_markers(&[HOME.join(".adal")]),
    AgentSpec::new(
        "aider-desk",
        "AiderDesk",
        ".aider-desk/skills",
        HOME.join(".aider-desk/skills"),
    )
    .with_user_markers(&[HOME.join(".aider-desk")]),
    build_shared_agent("amp", "Amp")
        .with_user_search_path(&[SHARED_USER_DIRECTORY, XDG_CONFIG.join("agents/skills")])
        .with_user_markers(&[XDG_CONFIG.join("amp")]),
    AgentSpec::new(
        "antigravity",
        "Antigravity",
        SHARED_DIRECTORY,
        HOME.join(".gemini/config/skills"),
    )
    .with_user_markers(&[
        HOME.join(".gemini/antigravity"),
        HOME.join(".gemini/antigravity-ide"),
        HOME.join(".gemini/config/config.json"),
    ]),
    build_shared_agent("antigravity-cli", "Antigravity CLI")
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".gemini/config/skills")])
        .with_user_markers(&[HOME.join(".gemini/antigravity-cli")]),
    AgentSpec::new("astrbot", "AstrBot", "data/skills", HOME.join(".astrbot/data/skills"))
        .with_user_markers(&[HOME.join(".astrbot")])
        .with_project_markers(&["astrbot"]),
    build_shared_agent("augment", "Augment")
        .with_project_search_path(&[SHARED_DIRECTORY, ".augment/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".augment/skills")])
        .with_user_markers(&[HOME.join(".augment")]),
    build_shared_agent("autohand-code", "Autohand Code CLI")
        .with_project_search_path(&[SHARED_DIRECTORY, ".autohand/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, AUTOHAND_HOME.join("skills")])
        .with_user_markers(&[AUTOHAND_HOME.join("")]),
    AgentSpec::new("bob", "IBM Bob", ".bob/skills", HOME.join(".bob/skills"))
        .with_user_markers(&[HOME.join(".bob")]),
    AgentSpec::new(
        "codearts-agent",
        "CodeArts Agent",
        ".codeartsdoer/skills",
        HOME.join(".codeartsdoer/skills"),
    )
    .with_user_markers(&[HOME.join(".codeartsdoer")]),
    AgentSpec::new("codebuddy", "CodeBuddy", ".codebuddy/skills", HOME.join(".codebuddy/skills"))
        .with_user_markers(&[HOME.join(".codebuddy")])
        .with_project_markers(&[".codebuddy"]),
    AgentSpec::new("codemaker", "Codemaker", ".codemaker/skills", HOME.join(".codemaker/skills"))
        .with_user_markers(&[HOME.join(".codemaker")]),
    build_shared_agent("codestudio", "Code Studio")
        .with_project_search_path(&[SHARED_DIRECTORY, ".codestudio/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".codestudio/skills")])
        .with_user_markers(&[HOME.join(".codestudio")]),
    build_shared_agent("command-code", "Command Code")
        .with_project_search_path(&[SHARED_DIRECTORY, ".commandcode/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".commandcode/skills")])
        .with_user_markers(&[HOME.join(".commandcode")]),
    AgentSpec::new("continue", "Continue", ".continue/skills", HOME.join(".continue/skills"))
        .with_user_markers(&[HOME.join(".continue")])
        .with_project_markers(&[".continue"]),
    AgentSpec::new(
        "cortex",
        "Cortex Code",
        SHARED_DIRECTORY,
        HOME.join(".snowflake/cortex/skills"),
    )
    .with_project_search_path(&[SHARED_DIRECTORY, ".cortex/skills"])
    .with_user_markers(&[HOME.join(".snowflake/cortex")]),
    build_shared_agent("deepagents", "Deep Agents")
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".deepagents/agent/skills")])
        .with_user_markers(&[HOME.join(".deepagents")]),
    build_shared_agent("devin", "Devin for Terminal")
        .with_project_search_path(&[SHARED_DIRECTORY, ".devin/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, XDG_CONFIG.join("devin/skills")])
        .with_user_markers(&[XDG_CONFIG.join("devin")]),
    build_shared_agent("dexto", "Dexto").with_user_markers(&[HOME.join(".dexto")]),
    build_shared_agent("droid", "Droid")
        .with_project_search_path(&[SHARED_DIRECTORY, ".factory/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".factory/skills")])
        .with_user_markers(&[HOME.join(".factory")]),
    AgentSpec::from_project_directory("eve", "Eve", "agent/skills")
        .with_project_markers(&["node_modules/eve"]),
    build_shared_agent("firebender", "Firebender")
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".firebender/skills")])
        .with_user_markers(&[HOME.join(".firebender")]),
    AgentSpec::new("forgecode", "ForgeCode", ".forge/skills", SHARED_USER_DIRECTORY)
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".forge/skills")])
        .with_user_markers(&[HOME.join(".forge")]),
    build_shared_agent("fx", "fx").with_user_markers(&[HOME.join(".fx")]),
    build_shared_agent("goose", "Goose")
        .with_project_search_path(&[SHARED_DIRECTORY, ".goose/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, XDG_CONFIG.join("goose/skills")])
        .with_user_markers(&[XDG_CONFIG.join("goose")]),
    build_shared_agent("grok", "Grok Build")
        .with_project_search_path(&[SHARED_DIRECTORY, ".grok/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, GROK_HOME.join("skills")])
        .with_user_markers(&[GROK_HOME.join("")]),
    AgentSpec::new("hermes-agent", "Hermes Agent", SHARED_DIRECTORY, HERMES_HOME.join("skills"))
        .with_project_search_path(&[SHARED_DIRECTORY, ".hermes/skills"])
        .with_user_markers(&[HERMES_HOME.join("")]),
    AgentSpec::new("iflow-cli", "iFlow CLI", ".iflow/skills", HOME.join(".iflow/skills"))
        .with_user_markers(&[HOME.join(".iflow")]),
    AgentSpec::new(
        "inference-sh",
        "inference.sh",
        ".inferencesh/skills",
        HOME.join(".inferencesh/skills"),
    )
    .with_user_markers(&[HOME.join(".inferencesh")]),
    AgentSpec::new("jazz", "Jazz", ".jazz/skills", SHARED_USER_DIRECTORY)
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".jazz/skills")])
        .with_user_markers(&[HOME.join(".jazz")])
        .with_project_markers(&[".jazz"]),
    build_shared_agent("junie", "Junie")
        .with_project_search_path(&[SHARED_DIRECTORY, ".junie/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".junie/skills")])
        .with_user_markers(&[HOME.join(".junie")]),
    build_shared_agent("kimchi", "Kimchi")
        .with_project_search_path(&[SHARED_DIRECTORY, ".kimchi/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".config/kimchi/harness/skills")])
        .with_user_markers(&[HOME.join(".config/kimchi")]),
    build_shared_agent("kiro-cli", "Kiro CLI")
        .with_project_search_path(&[SHARED_DIRECTORY, ".kiro/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".kiro/skills")])
        .with_user_markers(&[HOME.join(".kiro")]),
    AgentSpec::new("kode", "Kode", ".kode/skills", HOME.join(".kode/skills"))
        .with_user_markers(&[HOME.join(".kode")]),
    AgentSpec::new("lingma", "Lingma", ".lingma/skills", HOME.join(".lingma/skills"))
        .with_user_markers(&[HOME.join(".lingma")]),
    build_shared_agent("loaf", "Loaf").with_user_markers(&[HOME.join(".loaf")]),
    build_shared_agent("mcpjam", "MCPJam")
        .with_project_search_path(&[SHARED_DIRECTORY, ".mcpjam/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".mcpjam/skills")])
        .with_user_markers(&[HOME.join(".mcpjam")]),
    build_shared_agent("minimax-code", "MiniMax Code")
        .with_project_search_path(&[SHARED_DIRECTORY, ".minimax/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".minimax/skills")])
        .with_user_markers(&[HOME.join(".minimax")]),
    AgentSpec::new("moxby", "Moxby", ".moxby/skills", HOME.join(".moxby/skills"))
        .with_user_markers(&[HOME.join(".moxby")]),
    build_shared_agent("mux", "Mux")
        .with_project_search_path(&[SHARED_DIRECTORY, ".mux/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".mux/skills")])
        .with_user_markers(&[HOME.join(".mux")]),
    AgentSpec::new("neovate", "Neovate", ".neovate/skills", HOME.join(".neovate/skills"))
        .with_user_markers(&[HOME.join(".neovate")]),
    AgentSpec::new("ona", "Ona", SHARED_DIRECTORY, HOME.join(".ona/skills"))
        .with_project_search_path(&[SHARED_DIRECTORY, ".ona/skills"])
        .with_user_markers(&[HOME.join(".ona")]),
    build_shared_agent("openhands", "OpenHands")
        .with_project_search_path(&[SHARED_DIRECTORY, ".openhands/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".openhands/skills")])
        .with_user_markers(&[HOME.join(".openhands")]),
    build_shared_agent("pochi", "Pochi")
        .with_project_search_path(&[SHARED_DIRECTORY, ".pochi/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".pochi/skills")])
        .with_user_markers(&[HOME.join(".pochi")]),
    build_shared_agent("posit-assistant", "Posit Assistant")
        .with_project_search_path(&[SHARED_DIRECTORY, ".posit/assistant/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".posit/assistant/skills")])
        .with_user_markers(&[HOME.join(".posit/assistant"), HOME.join(".positai")]),
    AgentSpec::from_project_directory("promptscript", "PromptScript", SHARED_DIRECTORY)
        .with_project_markers(&[".promptscript", "promptscript.yaml"]),
    build_shared_agent("qoder", "Qoder")
        .with_project_search_path(&[SHARED_DIRECTORY, ".qoder/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".qoder/skills")])
        .with_user_markers(&[HOME.join(".qoder")]),
    build_shared_agent("qoder-cn", "Qoder CN")
        .with_project_search_path(&[SHARED_DIRECTORY, ".qoder/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".qoder-cn/skills")])
        .with_user_markers(&[HOME.join(".qoder-cn")]),
    build_shared_agent("reasonix", "Reasonix")
        .with_project_search_path(&[SHARED_DIRECTORY, ".reasonix/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, REASONIX_HOME.join("skills")])
        .with_user_markers(&[REASONIX_HOME.join("")]),
    AgentSpec::from_project_directory("replit", "Replit", SHARED_DIRECTORY)
        .with_project_markers(&[".replit"]),
    build_shared_agent("roo", "Roo Code")
        .with_project_search_path(&[SHARED_DIRECTORY, ".roo/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".roo/skills")])
        .with_user_markers(&[HOME.join(".roo")]),
    build_shared_agent("rovodev", "Rovo Dev")
        .with_project_search_path(&[SHARED_DIRECTORY, ".rovodev/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".rovodev/skills")])
        .with_user_markers(&[HOME.join(".rovo"), HOME.join(".rovodev")]),
    build_shared_agent("sarvam-code", "Sarvam Code").with_user_markers(&[SARVAM_HOME.join("")]),
    build_shared_agent("tabnine-cli", "Tabnine CLI")
        .with_project_search_path(&[SHARED_DIRECTORY, ".tabnine/agent/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".tabnine/agent/skills")])
        .with_user_markers(&[HOME.join(".tabnine")]),
    AgentSpec::new("terramind", "Terramind", ".terramind/skills", HOME.join(".terramind/skills"))
        .with_user_markers(&[HOME.join(".terramind")]),
    AgentSpec::new("tinycloud", "Tinycloud", ".tinycloud/skills", HOME.join(".tinycloud/skills"))
        .with_user_markers(&[HOME.join(".tinycloud")]),
    AgentSpec::new("trae", "Trae", ".trae/skills", HOME.join(".trae/skills"))
        .with_user_markers(&[HOME.join(".trae")]),
    AgentSpec::new("trae-cn", "Trae CN", ".trae/skills", HOME.join(".trae-cn/skills"))
        .with_user_markers(&[HOME.join(".trae-cn")]),
    AgentSpec::new("universal", "Universal", SHARED_DIRECTORY, XDG_CONFIG.join("agents/skills")),
    build_shared_agent("warp", "Warp").with_user_markers(&[HOME.join(".warp")]),
    build_shared_agent("windsurf", "Windsurf")
        .with_project_search_path(&[SHARED_DIRECTORY, ".windsurf/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".codeium/windsurf/skills")])
        .with_user_markers(&[HOME.join(".codeium/windsurf")]),
    build_shared_agent("zcode", "ZCode")
        .with_project_search_path(&[SHARED_DIRECTORY, ".zcode/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".zcode/skills")])
        .with_user_markers(&[HOME.join(".zcode")]),
    build_shared_agent("zed", "Zed").with_user_markers(&[XDG_CONFIG.join("zed")]),
    build_shared_agent("zencoder", "Zencoder")
        .with_project_search_path(&[SHARED_DIRECTORY, ".zencoder/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".zencoder/skills")])
        .with_user_markers(&[HOME.join(".zencoder")]),
    build_shared_agent("zenflow", "Zenflow")
        .with_project_search_path(&[SHARED_DIRECTORY, ".zencoder/skills"])
        .with_user_search_path(&[SHARED_USER_DIRECTORY, HOME.join(".zencoder/skills")])
        .with_user_markers(&[HOME.join(".zencoder")]),
];
