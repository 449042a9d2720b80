//! URLs pasted from a browser. Git's `insteadOf` maps each clone URL to a local repository.

use skills::config::Environment;
use skills::source::{SourceLocation, SourceSpec};

use crate::sandbox::Sandbox;

const UPSTREAM: &str = "../upstream";
const CLONE_URLS: [&str; 9] = [
    "https://github.com/o/r.git",
    "https://gitlab.com/g/s/r.git",
    "https://gitlab.com/g/r",
    "https://bitbucket.org/o/r.git",
    "https://codeberg.org/o/r.git",
    "https://git.example/o/r",
    "https://git.example/scm/P/r.git",
    "https://dev.azure.com/o/p/_git/r",
    "https://o.visualstudio.com/p/_git/r",
];

/// `skills/tea/version` holds `tag` at `v1`, `branch` at `try/x` and pull request 7, and `main`.
fn create_upstream(sandbox: &Sandbox) -> String {
    let commit_version = |version: &str| {
        sandbox.write_file("../upstream/skills/tea/version", version);
        sandbox.run_git(UPSTREAM, &["add", "--all"]);
        sandbox.run_git(UPSTREAM, &["commit", "--message", version]);
    };
    sandbox.write_skill("../upstream/skills/tea").run_git(UPSTREAM, &["init"]);
    commit_version("tag");
    sandbox.run_git(UPSTREAM, &["tag", "v1"]);
    commit_version("branch");
    for name in ["refs/heads/try/x", "refs/pull/7/head", "refs/merge-requests/7/head"] {
        sandbox.run_git(UPSTREAM, &["update-ref", name, "HEAD"]);
    }
    commit_version("main");
    let rules = CLONE_URLS.map(|url| format!("insteadOf = {url}\n")).concat();
    let path = sandbox.get_path(UPSTREAM);
    sandbox.write_file("~/.gitconfig", format!("[url \"file://{}\"]\n{rules}", path.display()));
    sandbox.run_git(UPSTREAM, &["rev-parse", "v1"]).trim().into()
}

#[test]
fn import_resolves_browser_urls_of_every_forge() {
    let sandbox = Sandbox::new();
    let tagged_commit = create_upstream(&sandbox);
    let environment = Environment::new(&sandbox.get_path("")).unwrap();
    let cases = "
        main    github.com/o/r#readme
        main    www.github.com/o/r?tab=readme-ov-file#install
        main    github.com/o/r/tree/refs/heads/main/skills/tea
        main    github.com/o/r/blob/main/README.md#usage
        main    github.com/o/r/releases
        tag     github.com/o/r#v1
        tag     github.com/o/r/releases/tag/v1
        tag     github.com/o/r/commit/SHA#diff-1
        tag     github.com/o/r/blob/refs/tags/v1/skills/tea/SKILL.md?plain=1#L3
        branch  github.com/o/r/pull/7/files
        main    gitlab.com/g/r?tab=x#install
        branch  gitlab.com/g/s/r/-/tree/try/x/skills/tea?ref_type=heads
        branch  gitlab.com/g/s/r/-/merge_requests/7/diffs
        tag     gitlab.com/g/s/r/-/tags/v1
        tag     gitlab.com/g/s/r/-/releases/v1
        tag     gitlab.com/g/s/r/-/commit/SHA
        main    bitbucket.org/o/r/src/main/
        tag     bitbucket.org/o/r/src/SHA/skills/tea/SKILL.md?at=v1#lines-2
        tag     bitbucket.org/o/r/commits/SHA
        branch  bitbucket.org/o/r/branch/try/x
        branch  git.example/projects/P/repos/r/browse/skills/tea?at=refs%2Fheads%2Ftry%2Fx
        branch  codeberg.org/o/r/src/branch/try/x/skills/tea
        tag     codeberg.org/o/r/releases/tag/v1
        tag     git.example/o/r/src/commit/SHA/skills/tea/SKILL.md
        main    dev.azure.com/o/p/_git/r
        main    dev.azure.com/o/p/_git/r?path=/skills/tea
        branch  dev.azure.com/o/p/_git/r?path=%2Fskills%2Ftea%2FSKILL.md&version=GBtry/x&_a=preview
        tag     o.visualstudio.com/p/_git/r?version=GTv1
        tag     dev.azure.com/o/p/_git/r/commit/SHA?refName=refs/heads/main";
    for (expected, address) in cases.lines().filter_map(|line| line.trim().split_once(' ')) {
        let url = format!("https://{}", address.trim().replace("SHA", &tagged_commit));
        // A URL that no rule maps must fail here, without reaching the network.
        let source = SourceSpec::parse(&url, None, None, &environment).unwrap();
        assert!(matches!(source.location, SourceLocation::Git { .. }), "{url}");
        assert!(
            CLONE_URLS.contains(&source.get_url().unwrap().format_for_git().as_str()),
            "{url}: {source}"
        );
        sandbox
            .run(&["import", &url, "--yes", "--enable", "--replace", "--brief"])
            .assert_success();
        assert_eq!(sandbox.read_file(".claude/skills/tea/version"), expected, "{url}");
        let lockfile = sandbox.read_file(".claude/skills.lock");
        assert!(!lockfile.contains('?') && !lockfile.contains("private-query"), "{lockfile}");
    }
}

#[test]
fn import_explains_fragment_that_is_not_a_ref() {
    let sandbox = Sandbox::new();
    create_upstream(&sandbox);
    sandbox
        .run(&["import", "https://github.com/o/r#installation", "--yes"])
        .assert_exit_code(2)
        .assert_stderr_contains("has no branch, tag or commit `installation`")
        .assert_stderr_contains("if it is a heading on the web page");
}
