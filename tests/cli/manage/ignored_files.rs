//! Files that git ignores and credential files are not part of a skill, and are never lost.

use super::*;

const SKILL: &str = ".claude/skills/tea";
const NPMRC: &str = "//registry.npmjs.org/:_authToken=sesame\n";

fn create_repository() -> Sandbox {
    let sandbox = Sandbox::without_git();
    sandbox.run_git("", &["init", "-q"]);
    sandbox
}

fn write_files(sandbox: &Sandbox, directory: &str, paths: &[&str]) {
    for path in paths {
        sandbox.write_file(&format!("{directory}/{path}"), "Local.\n");
    }
}

/// The files of `tea` besides `SKILL.md`, as seen from `directory`.
fn list_files(sandbox: &Sandbox, directory: &str) -> Vec<String> {
    let directory = sandbox.get_path(directory);
    let shown = sandbox.get_json(&["-C", directory.to_str().unwrap(), "show", "tea"]);
    let files = shown["files"].as_array().unwrap();
    files.iter().map(|file| file["path"].as_str().unwrap().into()).collect()
}

/// A project that ignores `lib/` and `node_modules/`, and has imported a skill with `lib/u.py`.
fn import_into_ignoring_project() -> Sandbox {
    let sandbox = create_repository();
    sandbox.write_file(".gitignore", "lib/\nnode_modules/\n");
    sandbox.write_skill("../up/tea").write_file("../up/tea/lib/u.py", "one = 1\n");
    sandbox.run(&["import", &commit_upstream(&sandbox), "--yes", "--enable"]).assert_success();
    write_files(&sandbox, SKILL, &["node_modules/a/index.js", "lib/mine.py"]);
    sandbox
}

#[test]
fn ignored_file_is_excluded_by_every_ignore_source_unless_tracked() {
    let sandbox = create_repository();
    sandbox
        .write_skill(SKILL)
        .write_file(".gitignore", "*.log\n")
        .write_file(".git/info/exclude", "*.info\n");
    sandbox
        .write_file("../excludes", "*.configured\n")
        .write_file(".claude/.gitignore", "build/\n");
    sandbox.run_git("", &["config", "core.excludesFile", "../excludes"]);
    sandbox.write_file(&format!("{SKILL}/docs/.gitignore"), "!kept.log\n");
    let excluded = ["a.log", "a.info", "a.configured", "build/a.js"];
    write_files(&sandbox, SKILL, &excluded);
    write_files(&sandbox, SKILL, &["docs/kept.log", "build/tracked.js"]);
    sandbox.run_git(SKILL, &["add", "-f", "build/tracked.js"]);

    assert_eq!(list_files(&sandbox, ""), ["build/tracked.js", "docs/.gitignore", "docs/kept.log"]);
    for path in excluded {
        sandbox
            .run(&["show", "tea", path])
            .assert_exit_code(1)
            .assert_stderr_contains("ignored by git")
            .assert_output_lacks("Local.");
        sandbox
            .run_line("export tea --dry-run")
            .assert_success()
            .assert_stderr_contains(&format!("{path} (ignored by git)"));
    }
}

#[test]
fn ignored_file_is_excluded_in_a_linked_worktree_and_a_nested_repository() {
    let sandbox = create_repository();
    sandbox.write_skill(SKILL).write_file(".git/info/exclude", "*.info\n");
    sandbox.run_git("", &["add", "-A"]);
    sandbox.run_git("", &["commit", "-qm", "add"]);
    sandbox.run_git("", &["worktree", "add", "-q", "../linked"]);
    let skill = format!("../linked/{SKILL}");
    write_files(&sandbox, &skill, &["a.info", "nested/a.info", "nested/a.own"]);
    sandbox.run_git(&format!("{skill}/nested"), &["init", "-q"]);
    sandbox.write_file(&format!("{skill}/nested/.git/info/exclude"), "*.own\n");
    assert_eq!(list_files(&sandbox, "../linked"), ["nested/a.info"]);
}

#[test]
fn skill_keeps_its_files_when_it_is_ignored_as_a_whole() {
    for pattern in [".claude/", ".claude/**", "*", "/.claude/skills/tea/*", "tea"] {
        let sandbox = create_repository();
        sandbox.write_skill(SKILL).write_file(".gitignore", format!("node_modules/\n{pattern}\n"));
        write_files(&sandbox, SKILL, &["docs/a.md", "node_modules/a/index.js"]);
        assert_eq!(list_files(&sandbox, ""), ["docs/a.md"], "{pattern}");
    }
}

#[cfg(unix)]
#[test]
fn symlink_is_excluded_when_it_or_its_target_is_ignored() {
    let sandbox = create_repository();
    sandbox.write_skill("skills/tea").create_symlink(SKILL, "../../skills/tea");
    sandbox.write_file("skills/.gitignore", ".venv/\nprivate/\nbroken\n");
    write_files(&sandbox, SKILL, &["private/notes.txt", "a.md"]);
    sandbox
        .create_symlink("skills/tea/alias.txt", "private/notes.txt")
        .create_symlink("skills/tea/broken", "absent");
    sandbox.create_symlink("skills/tea/.venv/bin/python", "../../../../absent");
    assert_eq!(list_files(&sandbox, ""), ["a.md"]);
    sandbox.run_line("export tea").assert_success();
}

#[test]
fn pinned_file_is_not_drift_when_the_project_ignores_it() {
    let sandbox = import_into_ignoring_project();
    assert_eq!(list_files(&sandbox, ""), ["lib/u.py"]);
    sandbox.run_line("sync --check").assert_success();
    sandbox.write_file(&format!("{SKILL}/lib/u.py"), "edited = 1\n");
    sandbox
        .run_line("sync --check")
        .assert_exit_code(1)
        .assert_stdout_contains("modified lib/u.py")
        .assert_output_lacks("mine.py");
    sandbox.run_line("sync --force").assert_success();
    assert_eq!(sandbox.read_file(&format!("{SKILL}/lib/u.py")), "one = 1\n");
    assert_eq!(sandbox.read_file(&format!("{SKILL}/lib/mine.py")), "Local.\n");
}

#[test]
fn ignored_file_survives_update_replace_remove_and_undo() {
    let sandbox = import_into_ignoring_project();
    let assert_intact = || {
        for path in ["lib/mine.py", "node_modules/a/index.js"] {
            assert_eq!(sandbox.read_file(&format!("{SKILL}/{path}")), "Local.\n");
        }
    };
    let url = commit_upstream(sandbox.write_file("../up/tea/lib/v.py", "two = 2\n"));
    sandbox.run_line("update --yes").assert_success();
    assert_intact();
    assert_eq!(list_files(&sandbox, ""), ["lib/u.py", "lib/v.py"]);
    sandbox
        .run(&["import", &url, "--replace", "--yes"])
        .assert_success()
        .assert_stdout_contains("your lib/mine.py");
    assert!(is_saved(&sandbox, "Local."));
    sandbox.run_line("undo").assert_success();
    assert_intact();
    sandbox
        .run_line("remove tea --yes")
        .assert_success()
        .assert_stdout_contains("node_modules (ignored by git)");
    sandbox.run_line("undo").assert_success();
    assert_intact();
}

#[test]
fn update_conflicts_when_the_source_adds_a_file_at_an_ignored_path() {
    let sandbox = import_into_ignoring_project();
    commit_upstream(sandbox.write_file("../up/tea/node_modules/a/index.js", "Theirs.\n"));
    sandbox.run_line("update --yes").assert_exit_code(1).assert_stdout_contains("ignored by git");
    assert_eq!(sandbox.read_file(&format!("{SKILL}/node_modules/a/index.js")), "Local.\n");
}

#[test]
fn local_import_excludes_ignored_files_and_update_keeps_pinned_ones() {
    let sandbox = create_repository();
    sandbox.write_skill("vendor/tea").write_file(".gitignore", "*.log\n");
    write_files(&sandbox, "vendor/tea", &["a.log", "lib/u.py"]);
    sandbox
        .run_line("import ./vendor/tea --yes --enable")
        .assert_success()
        .assert_stdout_contains("a.log (ignored by git)");
    sandbox.write_file(".gitignore", "*.log\nlib/\n").write_file("vendor/tea/b.md", "New.\n");
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(list_files(&sandbox, ""), ["b.md", "lib/u.py"]);
}

#[test]
fn lockfile_verifies_when_it_pins_a_credential_file() {
    let sandbox = create_repository();
    let harmless = "registry=https://registry.npmjs.org\n";
    sandbox.write_skill("vendor/tea").write_file("vendor/tea/.npmrc", harmless);
    sandbox.run_line("import ./vendor/tea --yes --enable").assert_success();
    // As written by a release that did not exclude this file.
    let hash = |text: &str| String::from(skills::util::hash::Hash::from_bytes(text));
    sandbox.replace_text(LOCKFILE, &hash(harmless), &hash(NPMRC));
    sandbox.write_file("vendor/tea/.npmrc", NPMRC).write_file(&format!("{SKILL}/.npmrc"), NPMRC);
    sandbox.run_line("sync --check").assert_success();
    fs::remove_dir_all(sandbox.get_path(SKILL)).unwrap();
    sandbox.run_line("sync").assert_success();
    assert_eq!(sandbox.read_file(&format!("{SKILL}/.npmrc")), NPMRC);
    sandbox.run_line("show tea .npmrc").assert_exit_code(1).assert_output_lacks("sesame");
}

#[test]
fn credential_file_is_excluded_and_named_without_git() {
    let sandbox = Sandbox::without_git();
    let key = "-----BEGIN PRIVATE KEY-----\nsesame\n".encode_utf16().flat_map(u16::to_le_bytes);
    let key: Vec<u8> = key.collect();
    sandbox
        .write_skill(SKILL)
        .write_file(&format!("{SKILL}/tokens.json"), r##"{"primary": "#0055ff"}"##);
    let credentials = [
        (".npmrc", NPMRC.into()),
        (".aws/credentials", b"aws_secret_access_key = sesame\n".into()),
        ("tls.pem", [&[0xff, 0xfe], &key[..]].concat()),
        ("unmarked.pem", key),
    ];
    for (path, content) in credentials {
        sandbox.write_file(&format!("{SKILL}/{path}"), content);
        sandbox
            .run_line("export tea --dry-run")
            .assert_success()
            .assert_stderr_contains(&format!("{path} (may hold a secret)"));
    }
    assert_eq!(list_files(&sandbox, ""), ["tokens.json"]);
}

#[test]
fn export_rejects_a_skill_with_a_secret_error() {
    let sandbox = Sandbox::new();
    let token = concat!("glpat", "-Zq7Lw2Nf9Rt4Vb8Kx3Mh");
    sandbox.write_skill(SKILL).write_file(&format!("{SKILL}/setup.md"), format!("Use {token}.\n"));
    sandbox
        .run_line("export tea")
        .assert_exit_code(1)
        .assert_stderr_contains("setup.md:1")
        .assert_stderr_contains("(secret)")
        .assert_output_lacks(token);
    assert!(!sandbox.get_path("tea.zip").exists());
    let suppressed = format!("<!-- skills: ignore[secret] -->\nUse {token}.\n");
    sandbox
        .write_file(&format!("{SKILL}/setup.md"), suppressed)
        .run_line("export tea")
        .assert_success();
}

#[test]
fn validate_reports_a_credential_file_only_when_git_tracks_it() {
    let sandbox = create_repository();
    let npmrc = concat!("_authToken=glpat", "-Zq7Lw2Nf9Rt4Vb8Kx3Mh\n");
    sandbox.write_skill(SKILL).write_file(&format!("{SKILL}/.npmrc"), npmrc);
    sandbox.run_line("validate").assert_success();
    sandbox.run_git("", &["add", "-A"]);
    sandbox
        .run_line("validate")
        .assert_exit_code(1)
        .assert_stdout_contains(".npmrc")
        .assert_output_lacks("Zq7Lw2");
    sandbox
        .run_line("export tea")
        .assert_success()
        .assert_stderr_contains(".npmrc (may hold a secret)");
}

#[cfg(unix)]
#[test]
fn show_rejects_a_skill_file_that_is_a_symlink_to_credentials() {
    let sandbox = Sandbox::new();
    sandbox.write_file("~/.netrc", "machine host password sesame\n");
    sandbox.create_symlink(TEA, sandbox.get_path("~/.netrc").to_str().unwrap());
    sandbox
        .run_line("show tea")
        .assert_exit_code(1)
        .assert_stderr_contains("may hold a secret")
        .assert_output_lacks("sesame");
}

#[test]
fn excludes_file_is_found_in_user_config_or_include() {
    for (config, needs_git) in [
        ("[core]\n\texcludesFile = ~/excludes # mine\n", false),
        ("[include]\n\tpath = included\n", true),
    ] {
        let sandbox = create_repository();
        sandbox.write_skill(SKILL).write_file("~/.gitconfig", config);
        sandbox.write_file("~/included", "[core]\n\texcludesFile = ~/excludes\n");
        sandbox.write_file("~/excludes", "*.log\n");
        write_files(&sandbox, SKILL, &["a.log"]);
        let mut command = sandbox.build_command(&["export", "tea", "--dry-run"]);
        if !needs_git {
            command.env("PATH", "");
        }
        Output::from_command(&mut command)
            .assert_success()
            .assert_stderr_contains("a.log (ignored by git)");
    }
}

#[test]
fn force_added_file_is_reported_when_git_fails() {
    let sandbox = create_repository();
    sandbox.write_skill(SKILL).write_file(".gitignore", "*.log\n");
    write_files(&sandbox, SKILL, &["tracked.log"]);
    sandbox.run_git(SKILL, &["add", "-f", "tracked.log"]);
    sandbox.write_file(".git/index", "corrupt");
    for (line, exit_code) in [("validate", 0), ("export tea --dry-run", 1)] {
        sandbox
            .run_line(line)
            .assert_exit_code(exit_code)
            .assert_output_contains("`git ls-files` failed")
            .assert_output_lacks("ignored by git");
    }
}
