//! `--diff` never prints a credential.

use super::create_tea_project;

const SECRET: &str = "Zq7Lw2Nf9Rt4Vb8Kx3Mh";

#[test]
fn diff_masks_credential_in_context_line() {
    create_tea_project("user-invokable: false", &format!("Sign in with glpat-{SECRET}."))
        .run(&["validate", "--diff"])
        .assert_stdout_contains("+user-invocable: false")
        .assert_stdout_contains("glpat-****")
        .assert_output_lacks(SECRET);
}

#[test]
fn diff_masks_every_line_of_private_key() {
    let sandbox = create_tea_project("", "");
    let line = SECRET.repeat(3);
    let script = format!(
        "#!/bin/sh\r\nKEY='-----BEGIN PRIVATE KEY-----\r\n{line}\r\nQx{line}\r\nLast9w==\r\n'\r\n"
    );
    sandbox
        .write_file(".claude/skills/tea/pour.sh", script)
        .run(&["validate", "--diff"])
        .assert_stdout_contains("BEGIN PRIVATE KEY")
        .assert_output_lacks(SECRET)
        .assert_output_lacks("Last9w");
}
