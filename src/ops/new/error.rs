//! Why a skill cannot be created, and what its author should know if it can.

use crate::agents::{AgentSpec, LoadIssue, spec};
use crate::config::CommandLine;
use crate::lint::Finding;
use crate::ops::skill_copy::CopyError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::skill::EditError;
use crate::skill::name::HARNESS_PREFIX;
use crate::skill::scaffold::NamingError;
use crate::util::text::{escape_invisible, format_byte_size, format_count, format_thousands};

#[derive(Debug, thiserror::Error)]
pub enum NewError {
    #[error(transparent)]
    Naming(#[from] NamingError),
    #[error("`{display_path}` already exists")]
    DirectoryExists { name: String, display_path: String },
    #[error("a skill named `{name}` already exists, in {display_path}")]
    NameConflict { name: String, display_path: String },
    #[error(
        "the description is {} characters long, and the limit is {}",
        format_thousands(.0),
        format_thousands(spec::MAX_DESCRIPTION_CHARS)
    )]
    DescriptionTooLong(usize),
    #[error("the parentheses in `{0}` do not match")]
    UnbalancedTool(String),
    #[error("cannot read the body: the input is over {}", format_byte_size(*limit))]
    BodyTooLarge { limit: u64 },
    #[error("cannot read the body: the input is not UTF-8 or UTF-16 text")]
    BodyEncoding,
    #[error("cannot read the body")]
    BodyUnreadable(#[source] std::io::Error),
    #[error("cannot copy `{name}`: {cause}")]
    Copy { name: String, cause: CopyError },
    #[error("cannot copy `{name}`: {cause}")]
    Edit { name: String, cause: EditError },
    #[error("{}", format_lint_errors(.0))]
    Lint(Vec<Finding>),
}

impl Diagnostic for NewError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::BodyTooLarge { .. } | Self::BodyEncoding => ErrorKind::InvalidInput,
            Self::BodyUnreadable(_) => ErrorKind::Io,
            _ => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        let text = match self {
            Self::Naming(NamingError::Reserved(name)) => {
                let topic = name.strip_prefix("moai-").unwrap_or(name);
                &format!("use `{HARNESS_PREFIX}{topic}`, which no update overwrites")
            }
            Self::DirectoryExists { name, .. } => {
                &format!("choose another name; `--from {name}` starts from a copy of this one")
            }
            Self::Naming(NamingError::Path(_)) => "pass `-C DIR` to start in another directory",
            Self::Naming(_) => "give the name with `--name`: up to 64 of a-z, 0-9 and hyphens",
            Self::NameConflict { .. } => {
                "choose another name, or pass `--allow-clash` to let one shadow the other"
            }
            Self::DescriptionTooLong(_) => {
                "move the detail to the body, which is read once the skill is chosen"
            }
            Self::UnbalancedTool(_) => "write a tool as `Read` or `Bash(git log *)`",
            Self::Lint(_) => "fix the input, or pass `--no-verify` to write it as it is",
            _ => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}

fn format_lint_errors(findings: &[Finding]) -> String {
    let count = format_count(findings.len(), "error");
    let mut message = format!("the skill would have {count}, so nothing was written");
    for finding in findings {
        message += &format!("\n{}", escape_invisible(&format_finding(finding)));
    }
    message
}

fn format_finding(finding: &Finding) -> String {
    format!("{} ({}); {}", finding.message, finding.rule.name, finding.help)
}

#[derive(Debug, thiserror::Error)]
pub enum NewWarning {
    #[error("{} has a bundled skill named `{name}`", agent.display_name())]
    BundledName { agent: &'static AgentSpec, name: String },
    #[error(
        "a skill named `{name}` already exists, in {display_path}; {command} shows which is loaded"
    )]
    NameConflict { name: String, display_path: String, command: CommandLine },
    #[error("your settings already have an entry for `{name}`; {command} shows it")]
    ExistingSetting { name: String, command: CommandLine },
    #[error(
        "the body has frontmatter of its own, which becomes plain text and has no effect; \
         `--from PATH` copies a skill together with its fields"
    )]
    FrontmatterInBody,
    #[error("`{path}` uses `${{CLAUDE_PLUGIN_ROOT}}`, which is set only inside a plugin")]
    PluginRoot { path: String },
    #[error("{}", format_finding(.0))]
    Finding(Box<Finding>),
    #[error("{}", issue.format_message(agent.display_name()))]
    LoadIssue { agent: &'static AgentSpec, issue: LoadIssue },
}

impl NewWarning {
    /// Whether it is only informational.
    pub fn is_note(&self) -> bool {
        matches!(self, Self::Finding(finding) if finding.severity == crate::lint::Severity::Note)
    }
}
