//! Snapshots of each command's exit status, stdout and stderr, in `expected/`.
//!
//! `INSTA_UPDATE=always cargo test` regenerates them. Review the diff before committing it.

/// Defines one test for each `name: sandbox => [command lines]`. The lines run in order.
macro_rules! snapshot_tests {
    ($assert:ident { $($name:ident: $create_sandbox:expr => $lines:expr;)* }) => {$(
        #[test]
        fn $name() {
            $assert(stringify!($name), || $create_sandbox, &$lines);
        }
    )*};
}

mod authoring;
mod import;
mod inspection;
mod management;
mod mcp;
mod projects;
mod routing;
mod update;
mod validate;

use std::fmt::Write;
use std::fs::File;

use projects::*;

use crate::sandbox::{Output, Sandbox};

/// Runs `line`, which has shell quoting and may end in `< FILE`, and formats its result.
///
/// `cat FILE` shows a file. Start a line with `COLUMNS=1000` if its output would otherwise be
/// wrapped after an absolute path, whose length depends on the machine.
fn run_line(sandbox: &Sandbox, line: &str) -> String {
    if let Some(path) = line.strip_prefix("cat ") {
        return format!("$ {line}\n{}", sandbox.read_file(path));
    }
    let (columns, line) = match line.strip_prefix("COLUMNS=") {
        Some(rest) => rest.split_once(' ').unwrap(),
        None => ("100", line),
    };
    let (args, stdin_path) = line.split_once(" < ").unwrap_or((line, ""));
    let mut command = sandbox.build_command(&[]);
    command.args(shlex::split(args).unwrap()).env("COLUMNS", columns);
    if !stdin_path.is_empty() {
        command.stdin(File::open(sandbox.get_path(stdin_path)).unwrap());
    }
    let Output { code, stdout, stderr } = Output::from_command(&mut command);
    let mut transcript = format!("$ skills {line}\nexit status: {}\n", code.unwrap());
    for (stream, text) in [("stdout", stdout), ("stderr", stderr)] {
        if !text.is_empty() {
            let marker = if text.ends_with('\n') { "" } else { "[no final newline]\n" };
            write!(transcript, "----- {stream} -----\n{text}{marker}").unwrap();
        }
    }
    transcript
}

/// Compares `transcript` with the snapshot `name`, without what depends on the machine or the time.
fn assert_transcript(name: &str, sandbox: &Sandbox, transcript: &str) {
    let transcript = transcript
        .replace(sandbox.root.to_str().unwrap(), "[SANDBOX]")
        .replace(env!("CARGO_BIN_EXE_skills"), "[BINARY]")
        .replace(concat!("skills ", env!("CARGO_PKG_VERSION")), "skills [VERSION]");
    insta::with_settings!({
        snapshot_path => "expected",
        prepend_module_to_snapshot => false,
        omit_expression => true,
        filters => [(r#""time": ?\d+"#, r#""time": [TIME]"#), (r"\d+ minutes? ago", "just now")],
    }, { insta::assert_snapshot!(name, transcript) });
}

/// One snapshot of `lines`, as they are written.
fn assert_output(name: &str, create_sandbox: impl Fn() -> Sandbox, lines: &[impl AsRef<str>]) {
    let sandbox = create_sandbox();
    let results: Vec<_> = lines.iter().map(|line| run_line(&sandbox, line.as_ref())).collect();
    assert_transcript(name, &sandbox, &results.join("\n"));
}

/// Two snapshots of `lines`, each from a new sandbox: as written, and with `--format json`.
fn assert_text_and_json(name: &str, create_sandbox: impl Fn() -> Sandbox, lines: &[&str]) {
    assert_output(name, &create_sandbox, lines);
    let commands = lines.iter().filter(|line| !line.starts_with("cat "));
    let json_lines: Vec<_> = commands.map(|line| format!("{line} --format json")).collect();
    assert_output(&format!("{name}.json"), &create_sandbox, &json_lines);
}
