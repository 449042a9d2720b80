//! Tests of `usage`, and of the usage in `why` and `budget`.

mod attribution;
mod claude;
mod opencode;
mod other_agents;
mod records;
mod report;

use serde_json::Value;

use crate::sandbox::Sandbox;

/// A sandbox with the skills `tea`, `mint` and `idle` in `directory`.
fn create_sandbox(directory: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["tea", "mint", "idle"] {
        sandbox.write_skill(&format!("{directory}/{name}"));
    }
    sandbox
}

/// Each skill of `report` that has a use, as `NAME COUNT model=N user=N`.
fn format_used_skills(report: &Value) -> Vec<String> {
    let skills = report["skills"].as_array().unwrap().iter().filter(|skill| skill["count"] != 0);
    let format_skill = |skill: &Value| {
        let name = skill["name"].as_str().unwrap();
        format!("{name} {} model={} user={}", skill["count"], skill["by_model"], skill["by_user"])
    };
    skills.map(format_skill).collect()
}

fn list_used_skills(sandbox: &Sandbox) -> Vec<String> {
    format_used_skills(&sandbox.get_json(&["usage"]))
}
