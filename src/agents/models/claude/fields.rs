//! The keys, tools and hook events that Claude Code accepts in frontmatter.

/// What a field's value must be for Claude Code to use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    Text,
    TextOrList,
    Boolean,
    Map,
    OneOf(&'static [&'static str]),
}

pub const FIELDS: [(&str, FieldType); 21] = [
    ("name", FieldType::Text),
    ("description", FieldType::Text),
    ("when_to_use", FieldType::TextOrList),
    ("argument-hint", FieldType::Text),
    ("arguments", FieldType::TextOrList),
    ("disable-model-invocation", FieldType::Boolean),
    ("user-invocable", FieldType::Boolean),
    ("allowed-tools", FieldType::TextOrList),
    ("disallowed-tools", FieldType::TextOrList),
    ("disallowedTools", FieldType::TextOrList),
    ("model", FieldType::Text),
    ("effort", FieldType::OneOf(&["low", "medium", "high", "xhigh", "max"])),
    ("context", FieldType::OneOf(&["fork", "inline"])),
    ("agent", FieldType::Text),
    ("background", FieldType::Boolean),
    ("hooks", FieldType::Map),
    ("paths", FieldType::TextOrList),
    ("shell", FieldType::OneOf(&["bash", "powershell"])),
    ("metadata", FieldType::Map),
    ("license", FieldType::Text),
    ("compatibility", FieldType::Text),
];

pub fn get_field_type(key: &str) -> Option<FieldType> {
    FIELDS.into_iter().find(|(name, _)| *name == key).map(|(_, field_type)| field_type)
}

pub const MODEL_ALIASES: [&str; 7] =
    ["inherit", "default", "best", "sonnet", "opus", "haiku", "opusplan"];

/// Every tool name that is accepted without a warning. The aliases are last, from `Task` on.
pub const TOOLS: &str = "Agent Artifact ArtifactCheck ArtifactComments ArtifactData AskUserQuestion \
    Bash CronCreate CronDelete CronList Edit EndConversation EnterPlanMode EnterWorktree \
    ExitPlanMode ExitWorktree Glob Grep LSP ListAgents ListMcpResourcesTool Monitor NotebookEdit \
    PowerShell PushNotification Read ReadMcpResourceDirTool ReadMcpResourceTool RemoteTrigger \
    ReportFindings ScheduleWakeup SendMessage SendUserFile SendUserMessage ShareOnboardingGuide \
    Skill TaskCreate TaskGet TaskList TaskStop TaskUpdate TodoWrite ToolSearch WaitForMcpServers \
    WebFetch WebSearch Workflow Write \
    Task KillShell KillBash ListPeers TaskOutput BashOutput BashOutputTool AgentOutputTool Brief \
    ListMcpResources ReadMcpResource TeamCreate TeamDelete";

/// The names in [`TOOLS`] that are not aliases.
pub fn iter_primary_tools() -> impl Iterator<Item = &'static str> {
    TOOLS.split(' ').take_while(|tool| *tool != "Task")
}

/// Removed tools, each with its replacement.
pub const RETIRED_TOOLS: [(&str, &str); 6] = [
    ("MultiEdit", "Edit"),
    ("LS", "Glob"),
    ("View", "Read"),
    ("NotebookRead", "Read"),
    ("TodoRead", "TaskList"),
    ("SlashCommand", "Skill"),
];

pub const HOOK_EVENTS: &str = "SessionStart Setup InstructionsLoaded UserPromptSubmit \
    UserPromptExpansion MessageDisplay PreToolUse PermissionRequest PostToolUse PostToolUseFailure \
    PostToolBatch PermissionDenied Notification SubagentStart SubagentStop TaskCreated TaskCompleted \
    Stop StopFailure TeammateIdle ConfigChange CwdChanged DirectoryAdded FileChanged WorktreeCreate \
    WorktreeRemove PreCompact PostCompact SessionEnd Elicitation ElicitationResult \
    Interrupt PreModelSwitch PostModelSwitch PreSkillShellCommand";

/// Each type of hook, with its required key.
pub const HOOK_TYPES: [(&str, &str); 5] = [
    ("command", "command"),
    ("http", "url"),
    ("mcp_tool", "tool"),
    ("prompt", "prompt"),
    ("agent", "prompt"),
];

/// Built-in slash commands that a skill of the same name overrides.
pub const BUILT_IN_COMMANDS: [&str; 6] = ["clear", "compact", "config", "help", "login", "review"];
