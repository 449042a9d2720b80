//! Tests of the commands that show what an agent sees.

mod agents;
mod audit;
mod budget;
mod claude_code;
mod list;
mod names;
mod show;
mod usage;
mod why;

use serde_json::Value;

use crate::sandbox::Sandbox;

fn list_rows(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    sandbox.get_json(&[&["list"], args].concat())["skills"].as_array().unwrap().clone()
}

/// Each row as `name scope status`.
fn list_statuses(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let format_row = |row: &Value| {
        ["name", "scope", "status"].map(|field| row[field].as_str().unwrap()).join(" ")
    };
    list_rows(sandbox, args).iter().map(format_row).collect()
}
