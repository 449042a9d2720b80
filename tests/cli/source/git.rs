//! Git sources, against real repositories on this disk.

mod http;
mod lfs;
mod partial;
mod submodules;

use skills::util::platform::set_executable;

use super::read_directory_files;
use crate::sandbox::{Output, Sandbox};

const UPSTREAM: &str = "../up.git";
const TEA: &str = ".claude/skills/tea";

/// A sandbox with a repository beside the project, whose one commit holds `skills/tea`.
fn create_sandbox_with_upstream() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write_skill("../up.git/skills/tea").write_file("../up.git/skills/tea/v", "first\n");
    sandbox.run_git(UPSTREAM, &["init"]);
    commit_upstream(&sandbox);
    let url = sandbox.get_file_url(UPSTREAM);
    (sandbox, url)
}

fn commit_upstream(sandbox: &Sandbox) -> String {
    sandbox.run_git(UPSTREAM, &["add", "--all"]);
    sandbox.run_git(UPSTREAM, &["commit", "--allow-empty", "--message=change"]);
    sandbox.run_git(UPSTREAM, &["rev-parse", "HEAD"]).trim().into()
}

fn run_import(sandbox: &Sandbox, args: &[&str]) -> Output {
    sandbox.run(&[&["import", "--yes", "--enable", "--replace"], args].concat())
}

#[test]
fn git_import_preserves_committed_content() {
    let (sandbox, url) = create_sandbox_with_upstream();
    sandbox
        .write_file("../up.git/skills/tea/pour.sh", "$Id$ $Format:%H$\n")
        .write_file("../up.git/skills/tea/dos.txt", "a\r\n");
    set_executable(&sandbox.get_path("../up.git/skills/tea/pour.sh"), true).unwrap();
    commit_upstream(&sandbox);
    sandbox.write_file(
        "../up.git/.gitattributes",
        "*.sh eol=crlf ident export-subst filter=shout\nv export-ignore\n",
    );
    let head = commit_upstream(&sandbox);
    sandbox.write_file("~/hooks/reference-transaction", "#!/bin/sh\nexit 1\n");
    set_executable(&sandbox.get_path("~/hooks/reference-transaction"), true).unwrap();
    sandbox.write_file(
        "~/.gitconfig",
        "[core]\nautocrlf = true\nhooksPath = ~/hooks\n[filter \"shout\"]\nsmudge = tr a-z A-Z\n",
    );

    // As inside a git hook.
    let mut command = sandbox.build_command(&["import", &url, "--yes", "--enable"]);
    Output::from_command(command.env("GIT_DIR", "nowhere").env("GIT_OBJECT_DIRECTORY", "nowhere"))
        .assert_success();
    assert_eq!(
        read_directory_files(&sandbox.get_path(TEA)),
        read_directory_files(&sandbox.get_path("../up.git/skills/tea"))
    );
    assert!(sandbox.read_file(".claude/skills.lock").contains(&head));
}

#[test]
fn git_import_accepts_branch_tag_or_commit() {
    let (sandbox, url) = create_sandbox_with_upstream();
    let first = commit_upstream(&sandbox);
    sandbox.run_git(UPSTREAM, &["tag", "--annotate", "--message=one", "try"]);
    sandbox.run_git(UPSTREAM, &["switch", "--create", "try/oolong"]);
    commit_upstream(sandbox.write_file("../up.git/skills/tea/v", "oolong\n"));
    sandbox.run_git(UPSTREAM, &["switch", "main"]);
    commit_upstream(sandbox.write_file("../up.git/skills/tea/v", "latest\n"));
    for (args, version) in [
        (&[url.as_str()][..], "latest\n"),
        (&[&format!("{url}#try")], "first\n"),
        (&[&format!("{url}/tree/try/oolong/skills/tea")], "oolong\n"),
        (&[&url, "--ref", &first, "--path", "skills/tea/SKILL.md"], "first\n"),
        (&[UPSTREAM, "--ref", "try/oolong"], "oolong\n"),
        (&[&url, "--ref", &first[..8]], "first\n"),
    ] {
        run_import(&sandbox, args).assert_success();
        assert_eq!(sandbox.read_file(&format!("{TEA}/v")), version, "{args:?}");
    }
    run_import(&sandbox, &[&url, "--ref", "nope"])
        .assert_exit_code(2)
        .assert_stderr_contains("has no branch, tag or commit `nope`");
    run_import(&sandbox, &[&url, "--path", "nope"])
        .assert_exit_code(1)
        .assert_stderr_contains("has no directory `nope`");
    run_import(&sandbox, &[&format!("{url}-gone")])
        .assert_exit_code(2)
        .assert_stderr_contains("could not be reached");
}

#[test]
fn root_skill_includes_whole_repository() {
    let (sandbox, url) = create_sandbox_with_upstream();
    commit_upstream(
        sandbox.write_file("../up.git/SKILL.md", crate::sandbox::build_skill_text("kettle")),
    );
    run_import(&sandbox, &[&url]).assert_success();
    let installed = read_directory_files(&sandbox.get_path(".claude/skills/kettle"));
    assert_eq!(
        Vec::from_iter(installed.keys()),
        ["SKILL.md", "skills/tea/SKILL.md", "skills/tea/v"]
    );
}

#[test]
fn git_symlink_is_copied_only_within_repository() {
    let (sandbox, url) = create_sandbox_with_upstream();
    sandbox
        .write_file("../up.git/common/water.md", "wet")
        .create_symlink("../up.git/skills/tea/water.md", "../../common/water.md");
    sandbox
        .write_file("../outside.txt", "private")
        .write_skill("../up.git/skills/far")
        .write_skill("../up.git/skills/sub");
    let head = commit_upstream(sandbox.create_symlink(
        "../up.git/skills/far/n.md",
        sandbox.get_path("../outside.txt").to_str().unwrap(),
    ));
    sandbox.run_git(
        UPSTREAM,
        &["update-index", "--add", "--cacheinfo", &format!("160000,{head},skills/sub/vendor")],
    );
    sandbox.run_git(UPSTREAM, &["commit", "--message=submodule"]);

    run_import(&sandbox, &[&url, "--skill", "far"])
        .assert_exit_code(1)
        .assert_output_contains("`n.md` is a symlink");
    run_import(&sandbox, &[&url, "--skill", "sub"])
        .assert_exit_code(1)
        .assert_output_contains("`vendor` is a git submodule");
    run_import(&sandbox, &[&url, "--skill", "tea"]).assert_success();
    assert_eq!(read_directory_files(&sandbox.get_path(TEA))["water.md"].0, b"wet");
}

#[test]
fn git_import_fails_if_git_is_missing_or_prompts() {
    let (sandbox, url) = create_sandbox_with_upstream();
    let run = || {
        Output::from_command(
            sandbox
                .build_command(&["import", &url, "--yes"])
                .env("PATH", sandbox.get_path("../bin")),
        )
    };
    run().assert_exit_code(2).assert_stderr_contains("git is not installed");
    sandbox.write_file(
        "../bin/git",
        "#!/bin/sh\nread answer\necho \"fatal: prompts=$GIT_TERMINAL_PROMPT\" >&2\nexit 1\n",
    );
    set_executable(&sandbox.get_path("../bin/git"), true).unwrap();
    run().assert_exit_code(2).assert_stderr_contains("could not be reached: prompts=0");
}

#[test]
fn password_is_never_displayed() {
    let sandbox = Sandbox::new();
    // A mock server that closes every connection.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || server.incoming().for_each(drop));
    for scheme in ["https", "http", "git"] {
        for password in ["zq@xj", "zq@@xj", "zq:xj", "zq%40xj", "zq xj", "1/xj", "1?xj", "zq@1#xj"]
        {
            let url = format!("{scheme}://me:{password}@{address}/x.git");
            run_import(&sandbox, &[&url])
                .assert_exit_code(2)
                .assert_output_lacks("zq")
                .assert_output_lacks("xj")
                .assert_output_lacks("me:");
        }
    }
}

/// The binary, with the shell script `script` first on its `PATH` under the name `program`.
fn create_command_with_program(
    sandbox: &Sandbox,
    args: &[&str],
    program: &str,
    script: &str,
) -> std::process::Command {
    let file = format!("../bin/{program}");
    sandbox.write_file(&file, format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{script}\n"));
    set_executable(&sandbox.get_path(&file), true).unwrap();
    let path =
        format!("{}:{}", sandbox.get_path("../bin").display(), std::env::var("PATH").unwrap());
    let mut command = sandbox.build_command(args);
    command.env("PATH", path);
    command
}

/// A base URL that the user's `insteadOf` rule maps to the sandbox's root, so it counts as remote.
fn create_remote_base(sandbox: &Sandbox) -> String {
    let base = http::serve_response("404 Not Found");
    let root = sandbox.root.display();
    sandbox.write_file("~/.gitconfig", format!("[url \"file://{root}/\"]\ninsteadOf = {base}/\n"));
    base
}
