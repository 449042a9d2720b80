//! Stops each command at every one of its writes, by a crash and by a full disk.

use super::*;

const SKILLS: [&str; 5] = [
    ".claude/skills/mate",
    ".claude/skills/tea",
    ".claude/skills-disabled/mate",
    ".claude/skills-disabled/tea",
    ".gemini/skills/tea",
];

/// Two skills imported from a directory that has since changed, one with a local edit.
fn create_project(commands: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill("src/tea").write_skill("src/mate").write_file("src/tea/refs/a.md", "one");
    for &line in commands {
        sandbox.run_line(line).assert_success();
        sandbox.write_file("src/tea/refs/a.md", "two").write_file("src/mate/b.md", "new");
        if line.starts_with("import") {
            let directory = if line.contains("--enable") { "skills" } else { "skills-disabled" };
            sandbox.write_file(&format!(".claude/{directory}/tea/mine.md"), "mine");
        }
    }
    sandbox
}

fn copy_sandbox(sandbox: &Sandbox) -> Sandbox {
    let copy = Sandbox::new();
    for directory in ["", ".git/skills-state", ".git/info"] {
        for (path, (bytes, _)) in sandbox.read_tree(directory) {
            let path = std::path::Path::new(directory).join(path);
            let path = path.to_str().unwrap();
            #[cfg(unix)]
            if sandbox.get_path(path).is_symlink() {
                copy.create_symlink(path, &String::from_utf8(bytes).unwrap());
                continue;
            }
            copy.write_file(path, bytes);
        }
    }
    copy
}

fn assert_recovers_from_every_write_fault(setup: &[&str], line: &str) {
    assert_project_recovers(create_project(setup), line);
}

fn assert_project_recovers(start: Sandbox, line: &str) {
    let args: Vec<_> = line.split(' ').collect();
    let end = copy_sandbox(&start);
    end.run(&args).assert_success();
    for variable in ["SKILLS_TEST_DIE_AT_WRITE", "SKILLS_TEST_FAIL_AT_WRITE"] {
        let writes = (1..).take_while(|write: &u32| {
            let sandbox = copy_sandbox(&start);
            let code =
                Output::from_command(sandbox.build_command(&args).env(variable, write.to_string()))
                    .code;
            let is_old_or_new = |directory| {
                [&start, &end]
                    .iter()
                    .any(|state| state.read_tree(directory) == sandbox.read_tree(directory))
            };
            let mut directories =
                SKILLS.into_iter().filter(|path| !sandbox.get_path(path).is_symlink());
            assert!(directories.all(is_old_or_new), "{variable}={write} mixed a skill");
            let is_loaded = |state: &Sandbox| {
                let settings = fs::read_to_string(state.get_path(SETTINGS)).unwrap_or_default();
                state.get_path(TEA).exists() && !settings.contains("tea")
            };
            assert!(
                !is_loaded(&sandbox) || is_loaded(&start) || is_loaded(&end),
                "{variable}={write} left `tea` enabled"
            );
            // Any command that writes recovers the pending transaction, even if it then fails.
            sandbox.run_line("disable nothing").assert_exit_code(1);
            assert!(is_old_or_new(""), "{variable}={write} left half a change");
            if line != "undo" && sandbox.read_tree("") != start.read_tree("") {
                sandbox.run_line("undo").assert_success();
                assert_eq!(sandbox.read_tree(""), start.read_tree(""), "{variable}={write}");
            }
            code != Some(0)
        });
        assert!(writes.count() > 5, "{variable} stopped too few writes of `{line}`");
    }
}

const IMPORT: &str = "import src --all --yes --brief";
const ENABLED_IMPORT: &str = "import src --all --yes --brief --enable";
const LINKED_IMPORT: &str = "import src --all --yes --brief --enable --agent claude-code,gemini";

#[test]
fn import_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(&[], IMPORT);
}

#[test]
fn update_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(&[IMPORT], "update --yes");
}

#[test]
fn patch_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(&[IMPORT, "update --yes"], "patch tea");
}

#[test]
fn remove_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(
        &[ENABLED_IMPORT, "disable tea"],
        "remove tea mate --yes",
    );
}

#[test]
fn move_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(&[LINKED_IMPORT], "disable tea --shared");
    assert_recovers_from_every_write_fault(&[IMPORT], "enable tea --yes");
}

#[test]
fn sync_of_disabled_entry_recovers_from_fault_at_every_write() {
    let start = create_project(&[ENABLED_IMPORT]);
    start.replace_text("skills.toml", "[skills.mate]", "[skills.mate]\nenabled = false");
    fs::remove_file(start.get_path(".claude/skills/tea/mine.md")).unwrap();
    assert_project_recovers(start, "sync");
}

#[test]
fn removal_of_owning_agent_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(
        &[LINKED_IMPORT],
        "remove tea --agent claude-code --yes",
    );
}

#[test]
fn undo_recovers_from_fault_at_every_write() {
    assert_recovers_from_every_write_fault(&[IMPORT, "update --yes"], "undo");
}

#[test]
fn recovery_preserves_edit_made_after_crash() {
    let start = create_project(&[ENABLED_IMPORT]);
    for write in 1.. {
        let sandbox = copy_sandbox(&start);
        let mut update = sandbox.build_command(&["update", "--yes"]);
        if Output::from_command(update.env("SKILLS_TEST_DIE_AT_WRITE", write.to_string())).code
            == Some(0)
        {
            return;
        }
        sandbox.write_file(".claude/skills/tea/mine.md", "after the crash");
        sandbox.run_line("disable nothing").assert_exit_code(1);
        assert_eq!(
            sandbox.read_file(".claude/skills/tea/mine.md"),
            "after the crash",
            "write {write}"
        );
        sandbox.run_line("update --yes").assert_success();
    }
}

#[test]
fn sync_of_manifest_entry_recovers_from_fault_at_every_write() {
    let start = create_project(&[]);
    start.write_file("skills.toml", "[skills.tea]\nsource = './src'\n");
    let end = copy_sandbox(&start);
    end.run_line("sync --yes").assert_success();
    for write in 1.. {
        let sandbox = copy_sandbox(&start);
        let mut sync = sandbox.build_command(&["sync", "--yes"]);
        let output = Output::from_command(sync.env("SKILLS_TEST_DIE_AT_WRITE", write.to_string()));
        sandbox.run_line("sync --yes").assert_success();
        assert_eq!(sandbox.read_tree(""), end.read_tree(""), "write {write}");
        if output.code == Some(0) {
            return assert!(write > 5);
        }
    }
}
