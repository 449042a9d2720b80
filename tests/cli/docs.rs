//! The generated pages are current, and the README's examples match the real output.
//!
//! `UPDATE_DOCS=1 cargo test docs` regenerates them.
#![cfg(target_os = "linux")]

use std::fmt::Write;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::sandbox::{Output, Sandbox};

const COLUMNS: &str = "92";

fn get_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn assert_current(path: &str, generated: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(get_project_path(path), generated).unwrap();
    }
    let stored = fs::read_to_string(get_project_path(path)).unwrap();
    let diff = similar::TextDiff::from_lines(stored.as_str(), generated).unified_diff().to_string();
    assert!(stored == generated, "{path} is stale; run `UPDATE_DOCS=1 cargo test docs`\n{diff}");
}

fn create_demo_project() -> Sandbox {
    let (sandbox, source) = (Sandbox::new(), get_project_path("fixtures/demo"));
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        sandbox.write_file(
            file.path().strip_prefix(&source).unwrap().to_str().unwrap(),
            fs::read(file.path()).unwrap(),
        );
    }
    sandbox
}

/// What a terminal would show for `command_line`: stdout and stderr, interleaved.
fn capture_transcript(sandbox: &Sandbox, command_line: &str, color: bool) -> String {
    let words = command_line.split('"').enumerate().flat_map(|(index, part)| {
        if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
    });
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut command = sandbox.build_command(&words.skip(1).collect::<Vec<_>>());
    command.env("COLUMNS", COLUMNS).envs(color.then_some(("CLICOLOR_FORCE", "1")));
    let mut child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(command);
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    assert_ne!(child.wait().unwrap().code(), Some(2), "{command_line}: {output}");
    output
}

/// Each command's path, such as `hook install`, with its help.
fn collect_help_pages(sandbox: &Sandbox, path: &[&str]) -> Vec<(String, String)> {
    let help = Output::from_command(sandbox.build_command(path).arg("-h").env("COLUMNS", "100"))
        .assert_success()
        .stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let inner: Vec<_> = names
        .filter(|name| *name != "help")
        .flat_map(|name| collect_help_pages(sandbox, &[path, &[name]].concat()))
        .collect();
    [vec![(path.join(" "), help)], inner].concat()
}

#[test]
fn readme_matches_real_output() {
    let (sandbox, mut generated, mut in_console) = (create_demo_project(), String::new(), false);
    for line in fs::read_to_string(get_project_path("README.md")).unwrap().lines() {
        if line.starts_with("```") {
            in_console = line == "```console";
        } else if in_console {
            generated.extend(line.strip_prefix("$ ").map(|command_line| {
                format!("{line}\n{}", capture_transcript(&sandbox, command_line, false))
            }));
            continue;
        }
        writeln!(generated, "{line}").unwrap();
    }
    assert_current("README.md", &generated);
}

#[test]
fn screenshot_matches_real_output() {
    let command_line = "skills list web";
    let screen = format!(
        "$ {command_line}\n{}",
        capture_transcript(&create_demo_project(), command_line, true)
    );
    assert_current(
        "docs/list.svg",
        &anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(&screen),
    );
}

#[test]
fn rule_reference_is_current() {
    let sandbox = Sandbox::new();
    assert_current(
        "docs/rules.md",
        &sandbox.run(&["rules", "--format", "markdown"]).assert_success().stdout,
    );
}

#[test]
fn agent_table_is_current() {
    let mut page = String::from(
        "# Agent table\n\n<!-- Generated from the table of agents. -->\n\n[Agents](agents.md) explains the columns. A variable in parentheses moves the personal directory.\n\n\
        | Id and aliases | Agent | Verification | Project directory | Personal directory |\n|---|---|---|---|---|\n",
    );
    for agent in skills::agents::AGENTS {
        let ids = [&[agent.id()], agent.aliases()].concat().join("`, `");
        let version = agent.get_verified_version().unwrap_or_default();
        let verification = format!("{} {version}", agent.verification());
        let user_directory = match agent.user_directory().map(|path| (path, path.get_variable())) {
            Some((path, Some(variable))) => format!("`{path}` (`{variable}`)"),
            Some((path, None)) => format!("`{path}`"),
            None => "none".into(),
        };
        let (name, project_directory) = (agent.display_name(), agent.project_directory());
        writeln!(
            page,
            "| `{ids}` | {name} | {} | `{project_directory}` | {user_directory} |",
            verification.trim_end()
        )
        .unwrap();
    }
    assert_current("docs/agent-table.md", &page);
}

#[test]
fn schemas_are_current() {
    let sandbox = Sandbox::new();
    assert_current("docs/skills.schema.json", &sandbox.run(&["schema"]).assert_success().stdout);
    let output_schema = sandbox.run(&["schema", "all"]).assert_success().stdout;
    assert_current("docs/output.schema.json", &output_schema);
}

#[test]
fn command_reference_is_current_with_examples() {
    let mut page = String::from(
        "# Commands\n\n<!-- Generated from `skills -h`. -->\n\n[Conventions](conventions.md) has what they all share: exit status, output and JSON.\n",
    );
    for (path, help) in collect_help_pages(&Sandbox::new(), &[]) {
        assert!(help.contains("\nExample"), "`skills {path} --help` has no example");
        let sections = help
            .trim_end()
            .split("\n\n")
            .filter(|section| path.is_empty() || !section.starts_with("Global options:"));
        write!(
            page,
            "\n## {}\n\n```text\n{}\n```\n",
            format!("skills {path}").trim(),
            sections.collect::<Vec<_>>().join("\n\n")
        )
        .unwrap();
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn links_between_pages_resolve() {
    let pages = fs::read_dir(get_project_path("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([get_project_path("README.md")]);
    let parse_outline = |page: &Path| {
        skills::skill::markdown::Outline::parse(&fs::read_to_string(page).unwrap(), 0)
    };
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        for link in
            parse_outline(&page).links.iter().filter(|link| !link.destination.contains("://"))
        {
            let (file, anchor) =
                link.destination.split_once('#').unwrap_or((&link.destination, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_valid = target.exists()
                && (anchor.is_empty()
                    || parse_outline(&target).anchors.iter().any(|known| known == anchor));
            assert!(is_valid, "{}: {}", page.display(), link.destination);
        }
    }
}

#[test]
fn completions_include_skill_and_rule_names() {
    let sandbox = create_demo_project();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        sandbox
            .run(&["completions", shell])
            .assert_success()
            .assert_stdout_contains("SKILLS_COMPLETE");
    }
    let get_completions = |words: &[&str]| {
        Output::from_command(
            sandbox
                .build_command(&[&["--", "skills"], words].concat())
                .env("SKILLS_COMPLETE", "fish"),
        )
    };
    for command in ["why", "show", "export", "remove", "enable", "disable", "update"] {
        get_completions(&[command, "hns"]).assert_stdout_contains("hns-api-review");
    }
    sandbox.write_skill("../other/.claude/skills/tea").write_skill(".agents/skills/teal");
    sandbox.write_skill("~/.claude/skills/teak");
    get_completions(&["-C", "../other", "why", "tea"]).assert_stdout_contains("tea\n");
    get_completions(&["why", "--agent", "codex", ""])
        .assert_stdout_contains("teal")
        .assert_output_lacks("hns-api-review");
    get_completions(&["remove", "-g", ""])
        .assert_stdout_contains("teak")
        .assert_output_lacks("hns-api-review");
    get_completions(&["validate", "--ignore", "broken-l"]).assert_stdout_contains("broken-link");
}

#[test]
fn man_page_includes_nested_commands() {
    let sandbox = Sandbox::new();
    sandbox.run(&["man"]).assert_success().assert_stdout_contains(".SH \"SKILLS HOOK INSTALL\"");
}
