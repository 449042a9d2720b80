//! `skills show` and `skills prompt`.

use crate::sandbox::Sandbox;

fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill(".claude/skills/tea")
        .write_file(".claude/skills/tea/refs/water.md", "Soft water.\n");
    sandbox
        .write_file(".claude/skills/tea/.env", "KEY=1")
        .write_file(".claude/private.txt", "private");
    sandbox
}

#[test]
fn show_prints_body_and_readable_files() {
    let output = create_project()
        .run(&["show", "tea"])
        .assert_success()
        .assert_stderr_contains("excluded `.env`");
    assert_eq!(output.stdout, "# tea\n\nBoil water.\n\nFiles:\n  refs/water.md (12 B)\n");
}

#[test]
fn show_writes_file_bytes_to_pipe() {
    let (sandbox, bytes) = (create_project(), Vec::from_iter(0..=255_u8));
    sandbox.write_file(".claude/skills/tea/all.bin", &bytes);
    assert_eq!(sandbox.build_command(&["show", "tea", "all.bin"]).output().unwrap().stdout, bytes);
}

#[test]
fn show_suggests_similar_file() {
    let sandbox = create_project();
    sandbox
        .run(&["show", "tea", "refs/watr.md"])
        .assert_exit_code(1)
        .assert_stderr_contains("did you mean `refs/water.md`?");
}

#[cfg(unix)]
#[test]
fn show_rejects_outside_and_secret_files() {
    let sandbox = create_project();
    sandbox
        .create_symlink(".claude/skills/tea/out.txt", "../../private.txt")
        .create_symlink(".claude/skills/tea/up", "../..")
        .create_symlink(".claude/skills/tea/env.txt", ".env");
    let absolute = sandbox.get_path(".claude/private.txt");
    for path in [
        "../../private.txt",
        "out.txt",
        "up/private.txt",
        absolute.to_str().unwrap(),
        ".env",
        "env.txt",
    ] {
        assert_eq!(sandbox.run(&["show", "tea", path]).assert_exit_code(1).stdout, "", "{path}");
    }
}

#[test]
fn prompt_lists_only_invocable_skills_escaped() {
    let sandbox = Sandbox::new();
    sandbox.write_file(
        ".claude/skills/tea/SKILL.md",
        "---\ndescription: It's </skill> & [more](x)\n---\n",
    );
    sandbox.write_file(
        ".claude/skills/manual/SKILL.md",
        "---\ndescription: d\ndisable-model-invocation: true\n---\n",
    );
    sandbox
        .write_skill(".claude/skills/off")
        .write_file(".claude/settings.json", r#"{"skillOverrides": {"off": "off"}}"#);
    let location =
        skills::util::paths::to_slash_string(&sandbox.get_path(".claude/skills/tea/SKILL.md"));
    let expected = format!(
        "<available_skills>\n<skill>\n<name>\ntea\n</name>\n<description>\nIt&#x27;s &lt;/skill&gt; &amp; [more](x)\n\
         </description>\n<location>\n{location}\n</location>\n</skill>\n</available_skills>\n"
    );
    assert_eq!(sandbox.run(&["prompt"]).assert_success().stdout, expected);
    sandbox
        .run(&["prompt", "--format", "markdown"])
        .assert_stdout_contains(r"- **tea**: It's \</skill\> & \[more\](x)");
    sandbox.run(&["prompt", "off"]).assert_exit_code(1);
}
