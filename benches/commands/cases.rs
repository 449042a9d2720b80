//! The commands that are timed.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::generate::REQUEST;
use crate::workspace::Workspace;

/// The project that a case runs in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fixture {
    /// The one with the skills.
    #[default]
    Project,
    /// One that is emptied before every run.
    Empty,
    /// One that has imported the skills, and so has a lockfile.
    Imported,
}

#[derive(Default)]
pub struct Case {
    pub name: &'static str,
    /// A program other than `skills`.
    pub program: Option<PathBuf>,
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub fixture: Fixture,
    /// Our commands that run, untimed, before and after each run.
    pub setup: Vec<String>,
    pub teardown: Vec<String>,
    /// For a peer or a floor: our case that does the same job.
    pub compared_with: Option<&'static str>,
}

pub const IMPORT_ALL: &str = "import ../project --all --yes --allow-oversize";

pub fn split_arguments(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

pub fn build_cases(workspace: &Workspace) -> Vec<Case> {
    let skill = &workspace.sample_name;
    let build_case = |name, line: &str| Case {
        name,
        args: split_arguments(&line.replace("NAME", skill)),
        ..Case::default()
    };
    let build_simple_case = |name| build_case(name, name);
    let with_undo = |case| Case { teardown: split_arguments("undo --yes"), ..case };
    let with_setup =
        |line: &str, case| Case { setup: split_arguments(&line.replace("NAME", skill)), ..case };
    let with_fixture = |fixture, case| Case { fixture, ..case };
    let build_mcp_case = |name, method, params| Case {
        stdin: Some(build_mcp_session(method, params)),
        ..build_case(name, "serve --allow-proposals")
    };
    let build_tool_case = |name, tool: &str, arguments| {
        build_mcp_case(name, "tools/call", json!({"name": tool, "arguments": arguments}))
    };
    let draft = json!([{"path": "SKILL.md", "content": "---\nname: draft\ndescription: Drafts.\n---\nDraft.\n"}]);
    let own_cases = [
        build_simple_case("list"),
        build_simple_case("list --all"),
        build_simple_case("list --format json"),
        build_simple_case("why NAME"),
        build_simple_case("show NAME"),
        build_simple_case("budget"),
        build_simple_case("prompt"),
        build_simple_case("validate"),
        build_simple_case("validate --format json"),
        with_undo(build_simple_case("validate --fix")),
        build_simple_case("audit"),
        build_simple_case("doctor"),
        build_simple_case("doctor --fix --dry-run"),
        build_simple_case("rules"),
        build_simple_case("completions bash"),
        Case { args: vec!["match".into(), REQUEST.into()], ..build_simple_case("match PROMPT") },
        build_simple_case("match --overlaps"),
        build_simple_case("match --check"),
        Case { stdin: Some(json!({"prompt": REQUEST}).to_string()), ..build_simple_case("hook") },
        with_undo(build_simple_case("hook install")),
        build_mcp_case("serve: tools/list", "tools/list", json!({})),
        build_mcp_case("serve: prompts/list", "prompts/list", json!({})),
        build_mcp_case("serve: skills/list", "skills/list", json!({})),
        build_tool_case("serve: load_skill", "load_skill", json!({"name": skill})),
        build_tool_case(
            "serve: read_skill_file",
            "read_skill_file",
            json!({"name": skill, "path": "SKILL.md"}),
        ),
        build_tool_case("serve: search_skills", "search_skills", json!({"query": REQUEST})),
        build_tool_case(
            "serve: propose_skill",
            "propose_skill",
            json!({"name": "draft", "files": draft}),
        ),
        build_case("lsp: keystroke", "lsp"),
        with_undo(build_case("new NAME", "new hns-benchmark")),
        with_undo(build_simple_case("disable NAME")),
        with_setup("disable NAME", build_simple_case("enable NAME")),
        with_undo(build_case("remove NAME", "remove NAME --yes")),
        with_setup("disable NAME", build_case("undo", "undo --yes")),
        build_case("export NAME", "export NAME --force --allow-oversize --output ../one.zip"),
        build_case("export --all", "export --all --force --allow-oversize --output ../all.zip"),
        with_fixture(Fixture::Empty, build_case("import --all", IMPORT_ALL)),
        with_fixture(Fixture::Imported, build_simple_case("sync --check")),
        with_fixture(Fixture::Imported, build_case("sync", "sync --yes")),
        with_fixture(Fixture::Imported, build_case("update", "update --yes --allow-oversize")),
    ];
    let benchmark_binary = std::env::current_exe().ok();
    let peers = [
        ("list", "floor: read each SKILL.md", benchmark_binary.clone(), "--floor skill-md"),
        ("list", "gh skill list", find_program("gh"), "skill list --agent claude-code"),
        ("validate", "floor: read every file", benchmark_binary, "--floor every-file"),
        ("validate", "skillcask validate", find_program("skillcask"), "validate .claude/skills"),
        ("validate", "agnix, skill rules only", find_program("agnix"), "-c ../agnix.toml ."),
    ];
    // Each peer runs directly after our own case, so that both see the same machine load.
    let mut cases = Vec::new();
    for case in own_cases {
        let case_name = case.name;
        cases.push(case);
        for (job, name, program, line) in &peers {
            if *job == case_name && program.is_some() {
                let program = program.clone();
                cases.push(Case { program, compared_with: Some(job), ..build_case(name, line) });
            }
        }
    }
    cases
}

/// A complete MCP session: the handshake and one request.
fn build_mcp_session(method: &str, params: Value) -> String {
    let initialize_params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize_params}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}),
    ];
    messages.map(|message| format!("{message}\n")).concat()
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|directory| directory.join(&file))
        .find(|path| path.is_file())
}
