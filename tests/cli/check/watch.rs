//! `validate --watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use skills::util::git::Process;

use super::precision::write_skill;
use super::{TEA, create_tea_project};

/// Only ends a test that would otherwise hang.
const TIMEOUT: Duration = Duration::from_secs(60);

#[test]
fn watch_checks_again_after_each_kind_of_change() {
    let sandbox = create_tea_project("", "");
    let mut command = sandbox.build_command(&["validate", "--watch"]);
    let mut process = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::piped())).unwrap();
    let stderr = BufReader::new(process.0.stderr.take().unwrap());
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let wait_for_line = |expected: &str| {
        while !receiver.recv_timeout(TIMEOUT).expect(expected).contains(expected) {}
    };
    wait_for_line("1 skill: no findings");

    sandbox.write_file("swap", sandbox.read_file(TEA) + "[a](gone.md)");
    fs_err::rename(sandbox.get_path("swap"), sandbox.get_path(TEA)).unwrap();
    wait_for_line("1 skill: 1 warning");

    write_skill(&sandbox, "library/drinks/mint", "", "");
    wait_for_line("2 skills: 1 warning");
    write_skill(&sandbox, "library/drinks/mint", "", "[a](lost.md)");
    wait_for_line("2 skills: 2 warnings");

    sandbox.write_file("skills.toml", "[rules");
    wait_for_line("is not valid");
    sandbox.write_file("skills.toml", "[rules]\nbroken-link = 'error'");
    wait_for_line("2 skills: 2 errors");
}
