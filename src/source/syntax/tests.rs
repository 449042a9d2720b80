//! How a source string is parsed. Nothing here is fetched.

use std::path::Path;

use crate::config::Environment;
use crate::source::{SourceLocation, SourceSpec, Url};

fn describe_source(directory: &Path, text: &str, revision: Option<&str>) -> String {
    let source =
        match SourceSpec::parse(text, revision, None, &Environment::new(directory).unwrap()) {
            Ok(source) => source,
            Err(error) => return error.to_string(),
        };
    let kind = match source.location {
        SourceLocation::Local(_) => return "local".into(),
        SourceLocation::Git { .. } => "git",
        SourceLocation::Https(_) => "file",
    };
    format!(
        "{kind} {source}{}",
        source.skill.as_ref().map(|skill| format!(" @{skill}")).unwrap_or_default()
    )
}

#[test]
fn parse_recognizes_every_source_form() {
    let directory = tempfile::tempdir().unwrap();
    for path in ["src/tea", "c#/x"] {
        std::fs::create_dir_all(directory.path().join(path)).unwrap();
    }
    let table = "
        o/r                                              git https://github.com/o/r.git
        o/r/sub/path/                                    git https://github.com/o/r.git (sub/path)
        o/r@tea                                          git https://github.com/o/r.git @tea
        o/r#try/oolong@tea                               git https://github.com/o/r.git#try/oolong @tea
        github:o/r.git                                   git https://github.com/o/r.git
        gitlab:g/sub/r                                   git https://gitlab.com/g/sub/r
        github.com/o/r/                                  git https://github.com/o/r.git
        https://github.com/o/r#-features                 git https://github.com/o/r.git
        https://github.com/o/r#MIT-1-ov-file             git https://github.com/o/r.git
        https://github.com/o/r?tab=readme                git https://github.com/o/r.git
        https://github.com/o/tree/tree/a/b%20c           git https://github.com/o/tree.git#a/b c
        https://github.com/o/r/blob/v1/tea/SKILL.md#L3   git https://github.com/o/r.git#v1/tea
        https://git.example/g/s/r/-/tree/a/b?ref_type=x  git https://git.example/g/s/r#a/b
        git@git.example:o/r.git#v1                       git git@git.example:o/r.git#v1
        git+ssh://me:hunter2@[::1]:22/r                  git ssh://me@[::1]:22/r
        https://ghp_token@git.example/r.git              git https://git.example/r.git
        file:///srv/my repo.git                          git file:///srv/my%20repo.git
        https://github.com/o/r/archive/main.zip          file https://github.com/o/r/archive/main.zip
        https://a:b@h.example/SKILL.md?v=2&token=x       file https://h.example/SKILL.md
        src/tea                                          local
        c#/x                                             local
        ./missing                                        local
        dist/missing.zip                                 local
        http://h.example/a.zip                           a link to a file must be https
        ext::sh -c true                                  `ext::` is not a transport that can be used
        host:/-/blob/main/x                              the source is not a path, `owner/repo` or a URL
        ftp://h.example/r                                `ftp://` is not a transport that can be used
        o/r#--depth=2                                    `--depth=2` is not the name of a branch, tag or commit
        o/r#a:b                                          `a:b` is not the name of a branch, tag or commit
        o/r/../x                                         the path `../x` leads outside the directory
        src/tea#v1                                       only a git repository has branches, tags and commits";
    for (text, expected) in table.lines().filter_map(|line| line.trim().split_once("  ")) {
        assert_eq!(describe_source(directory.path(), text, None), expected.trim(), "{text}");
    }
    assert_eq!(
        describe_source(directory.path(), "https://github.com/o/r/tree/a/b/c", Some("a/b")),
        "git https://github.com/o/r.git#a/b (c)"
    );
}

#[test]
fn lockfile_url_is_rejected_if_option_or_command() {
    for url in [
        "-u:x",
        "ssh://-oX=y/r",
        "ssh://-x@h/r",
        "h:-x",
        "ssh://%2DoX/r",
        "ssh://%2Dx@h/r",
        "[-oX]:r",
        "me:password@h:r",
        "fd::3",
        "../r",
        "ssh://h/r\nx",
        "https://me:pass/word@h/r",
    ] {
        assert!(SourceSpec::from_git_url(url, None).is_err(), "{url}");
    }
    let source = SourceSpec::from_git_url("https://h.example/r", None).unwrap();
    assert!(source.clone().with_commit("main").is_err());
    assert!(source.with_subpath("/etc").is_err());
}

#[test]
fn redirect_keeps_credentials_only_on_same_server() {
    let url = Url::parse("https://me:pw@h.example/a/b.zip?token=x").unwrap();
    let follow_redirect = |location| url.join(location).unwrap().expose_credentials();
    assert_eq!(follow_redirect("c.zip"), "https://me:pw@h.example/a/c.zip");
    assert_eq!(follow_redirect("../c.zip"), "https://me:pw@h.example/c.zip");
    assert_eq!(follow_redirect("/c?sig=1#top"), "https://me:pw@h.example/c?sig=1");
    assert_eq!(follow_redirect("//other.example/c"), "https://other.example/c");
}
