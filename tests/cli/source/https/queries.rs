//! A URL's query stays out of the lockfile and the output, and the URL is never fetched without it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::Site;
use crate::sandbox::{Output, read_directory_files};

const LOCKFILE: &str = ".claude/skills.lock";
const STATE_DIRECTORY: &str = ".git/skills-state";

fn run_command(site: &Site, args: &[&str]) -> Output {
    let mut command = site.sandbox.build_command(args);
    command
        .args(["--allow-private", "--yes"])
        .env("SSL_CERT_FILE", site.sandbox.get_path("../ca.pem"));
    Output::from_command(&mut command)
}

fn reinstall_tea(site: &Site) -> Output {
    fs::remove_dir_all(site.sandbox.get_path(".claude/skills/tea")).unwrap();
    run_command(site, &["sync"])
}

#[test]
fn query_is_written_only_to_a_private_file() {
    let site = Site::new();
    // The archive holds the value alone, so only the query has this text.
    let query = "author=ann";
    Output::from_command(site.build_import_command("", "/t.zip?author=ann").arg("--dry-run"))
        .assert_success()
        .assert_output_lacks(query);
    assert!(!site.sandbox.get_path(STATE_DIRECTORY).exists());
    let mut import = site.build_import_command("", "/t.zip?author=ann");
    Output::from_command(import.args(["--format", "json"]))
        .assert_success()
        .assert_output_lacks(query)
        .assert_stderr_contains("--record-query");
    let mut files = read_directory_files(&site.sandbox.root);
    files.retain(|_, (bytes, _)| String::from_utf8_lossy(bytes).contains(query));
    let [path] = &Vec::from_iter(files.into_keys())[..] else { panic!("expected one file") };
    assert!(path.contains(STATE_DIRECTORY), "{path}");
    let metadata = site.sandbox.root.join(path).metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o600);
    site.run_import("/gone.zip?code=sesame").assert_exit_code(2).assert_output_lacks("sesame");
}

#[test]
fn update_and_sync_use_the_stored_query_after_undo() {
    let site = Site::new();
    site.run_import("/t.zip?author=ann").assert_success();
    site.run_import("/t.zip?author=bob").assert_success();
    site.sandbox.run(&["undo", "--yes"]).assert_success();
    run_command(&site, &["update", "--check"])
        .assert_success()
        .assert_stderr_contains("Up to date");
    reinstall_tea(&site).assert_success();
    assert_eq!(site.sandbox.read_file(".claude/skills/tea/author"), "ann");
}

#[test]
fn update_and_sync_explain_missing_query() {
    let site = Site::new();
    site.run_import("/t.zip?author=ann").assert_success();
    let lockfile = site.sandbox.read_file(LOCKFILE);
    fs::remove_dir_all(site.sandbox.get_path(STATE_DIRECTORY)).unwrap();
    run_command(&site, &["update"])
        .assert_exit_code(2)
        .assert_stderr_contains("full URL and `--replace`")
        .assert_output_lacks("Fetching");
    reinstall_tea(&site)
        .assert_exit_code(2)
        .assert_stderr_contains("full URL and `--replace`")
        .assert_output_lacks("Fetching");
    site.run_import("/t.zip?author=ann").assert_success();
    assert_eq!(site.sandbox.read_file(LOCKFILE), lockfile);
    run_command(&site, &["update"]).assert_success();
}

#[test]
fn stored_query_is_not_sent_to_another_url() {
    let site = Site::new();
    site.run_import("/t.zip?author=ann").assert_success();
    site.sandbox
        .write_file(LOCKFILE, site.sandbox.read_file(LOCKFILE).replace("/t.zip", "/other.zip"));
    run_command(&site, &["update"]).assert_exit_code(2).assert_output_lacks("Fetching");
}

#[test]
fn recorded_query_works_without_the_state_directory() {
    let site = Site::new();
    Output::from_command(site.build_import_command("", "/t.zip?author=ann").arg("--record-query"))
        .assert_success();
    assert!(site.sandbox.read_file(LOCKFILE).contains("/t.zip?author=ann\""));
    fs::remove_dir_all(site.sandbox.get_path(STATE_DIRECTORY)).unwrap();
    reinstall_tea(&site).assert_success();
    site.sandbox.write_file(LOCKFILE, site.sandbox.read_file(LOCKFILE).replace("=ann", "=bob"));
    run_command(&site, &["update"]).assert_success();
    assert_eq!(site.sandbox.read_file(".claude/skills/tea/author"), "bob");
    assert!(site.sandbox.read_file(LOCKFILE).contains("/t.zip?author=bob\""));
}
