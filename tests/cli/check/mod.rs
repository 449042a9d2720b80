//! Tests of the commands that lint.

mod agent_directories;
mod catalog_findings;
mod changed;
mod completeness;
mod config;
mod fix_availability;
mod fixes;
mod formats;
mod grouping;
mod manifests;
mod precision;
mod properties;
mod ranges;
mod references;
mod secret_masking;
mod selection;
mod skill_findings;
mod targets;
mod watch;
mod workflow_commands;

use serde_json::Value;

use crate::sandbox::Sandbox;

pub const TEA: &str = ".claude/skills/tea/SKILL.md";

/// A repository whose one skill has this frontmatter after its name, and this body.
fn create_tea_project(fields: &str, body: &str) -> Sandbox {
    let description =
        if fields.contains("description:") { "" } else { "description: Brews tea.\n" };
    let fields = if fields.is_empty() { String::new() } else { format!("{fields}\n") };
    create_project_with_skill_file(format!("---\nname: tea\n{description}{fields}---\n{body}\n"))
}

fn create_project_with_skill_file(content: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file(TEA, content);
    sandbox
}

fn get_findings(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    sandbox.get_json(&[&["validate"], args].concat())["findings"].as_array().unwrap().clone()
}

/// Each finding as `severity rule`.
fn summarize_findings(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let format_finding = |finding: &Value| {
        format!("{} {}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap())
    };
    get_findings(sandbox, args).iter().map(format_finding).collect()
}

const NO_FINDINGS: [&str; 0] = [];
