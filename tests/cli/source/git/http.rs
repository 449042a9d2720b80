//! HTTP errors from a git server, against a mock on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{create_command_with_program, run_import};
use crate::sandbox::{Output, Sandbox};

/// Answers every request with `status`, which headers can follow. Returns the base URL.
pub fn serve_response(status: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let headers = "Content-Type: text/plain\r\nContent-Length: 10\r\nConnection: close";
            let _ = write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\nask admin\n");
        }
    });
    base
}

#[test]
fn import_names_cause_of_http_status() {
    let sandbox = Sandbox::new();
    for (status, expected) in [
        ("401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"r\"", "requires authentication"),
        ("403 Forbidden", "denied access (HTTP 403 Forbidden): ask admin"),
        ("404 Not Found", "was not found (HTTP 404"),
        ("429 Too Many Requests\r\nRetry-After: 90", "retry after 90s"),
        ("503 Service Unavailable", "had a server error (HTTP 503"),
        ("200 OK", "does not serve git's smart HTTP protocol"),
    ] {
        let url = format!("{}/r.git", serve_response(status));
        run_import(&sandbox, &[&url])
            .assert_exit_code(2)
            .assert_stderr_contains(expected)
            .assert_output_lacks("askpass")
            .assert_output_lacks("password");
    }
}

#[test]
fn password_reaches_server_but_not_git_arguments() {
    assert_credentials_are_private("me:zq%20xj", "me:zq xj");
}

#[test]
fn token_without_password_reaches_server_but_not_git_arguments() {
    assert_credentials_are_private("zq%20xj", "zq xj:");
}

#[test]
fn username_without_password_uses_configured_helper() {
    assert_credentials_are_private("zq%20xj", "zq xj:stored");
}

/// Imports a URL with `userinfo` from a server that accepts only `expected`, as `user:password`.
#[track_caller]
fn assert_credentials_are_private(userinfo: &str, expected: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{userinfo}@{}/r.git", listener.local_addr().unwrap());
    let authorization = format!("Basic {}", BASE64_STANDARD.encode(expected));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let headers: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let status = if headers.iter().any(|header| header.ends_with(&authorization)) {
                "410 Gone"
            } else {
                "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"r\""
            };
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
            );
        }
    });
    let sandbox = Sandbox::new();
    sandbox.write_file("~/.gitconfig", "[credential]\nhelper = \"!echo password=stored #\"\n");
    // The trace has the arguments of every process that git starts.
    let script =
        "echo \"$*\" >> \"$HOME/arguments\"\nGIT_TRACE=\"$HOME/arguments\" exec git \"$@\"";
    let mut command = create_command_with_program(&sandbox, &["import", &url], "git", script);
    Output::from_command(&mut command).assert_exit_code(2).assert_stderr_contains("HTTP 410");
    let arguments = sandbox.read_file("~/arguments");
    assert!(arguments.contains("remote-http"), "{arguments}");
    assert!(!arguments.contains("zq%20xj") && !arguments.contains("zq xj"), "{arguments}");
}
