//! Links, against a TLS server of our own on the loopback address.

mod queries;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::{io, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::archives::{build_tar, compress_gzip};
use super::build_stored_zip;
use crate::sandbox::{Output, Sandbox, build_skill_text};

struct Site {
    sandbox: Sandbox,
    port: u16,
}

/// Serves each connection in turn, for as long as the tests run.
fn start_server(serve: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    // A client that hangs up early is part of several tests.
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream))));
    port
}

fn read_request_head(stream: impl Read) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn build_response(head: &str) -> Vec<u8> {
    let reply = |status: &str, body: &[u8]| {
        [format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
            .concat()
    };
    let zip = build_stored_zip(&[("tea/SKILL.md", &build_skill_text("tea"))]);
    let is_signed_in = head.contains(&BASE64_STANDARD.encode("me:hunter2"));
    match head.split(' ').nth(1).unwrap_or_default() {
        "/tea.zip" | "/latest" => reply("200 OK", &zip),
        "/own.zip?token=sesame" if is_signed_in => reply("200 OK", &zip),
        path if let Some((_, author)) = path.split_once(".zip?author=") => {
            let entries = [("tea/SKILL.md", &*build_skill_text("tea")), ("tea/author", author)];
            reply("200 OK", &build_stored_zip(&entries))
        }
        "/kit.tar" => reply("200 OK", &build_tar(&[])),
        "/kit.tar.gz" | "/kit.tgz" => reply("200 OK", &compress_gzip(&build_tar(&[]))),
        "/raw/SKILL.md" => reply("200 OK", build_skill_text("mint").as_bytes()),
        "/page/SKILL.md" => reply("200 OK", b"\n<!DOCTYPE html><title>Sign in</title>"),
        "/moved.zip" => reply("302 Found\r\nLocation: tea.zip", b""),
        "/loop.zip" => reply("302 Found\r\nLocation: /loop.zip", b""),
        "/plain.zip" => {
            let host = head.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
            reply(&format!("302 Found\r\nLocation: http://{host}/tea.zip"), b"")
        }
        "/busy.zip" => reply("429 Too Many Requests\r\nRetry-After: 30", b""),
        "/private.zip" => reply("401 Unauthorized", b""),
        "/bucket/info/refs?service=git-upload-pack" => reply("403 Forbidden", b""),
        "/page/info/refs?service=git-upload-pack" => reply("200 OK", b"<html>\n"),
        "/down/info/refs?service=git-upload-pack" => reply("502 Bad Gateway", b""),
        "/bucket" | "/page" | "/down" => reply("200 OK", &zip),
        "/huge.zip" => b"HTTP/1.1 200 OK\r\nContent-Length: 9000000000\r\n\r\nPK".into(),
        "/cut/SKILL.md" => b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n---\n".into(),
        _ => reply("404 Not Found", b""),
    }
}

/// Writes the server's certificate to `../ca.pem`, and returns its port. `build_response` receives
/// the head of each request.
pub fn start_tls_server(
    sandbox: &Sandbox,
    build_response: impl Fn(&str) -> Vec<u8> + Send + 'static,
) -> u16 {
    let generate_identity = || rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let own = generate_identity();
    sandbox
        .write_file("../ca.pem", own.cert.pem())
        .write_file("../other.pem", generate_identity().cert.pem());
    let key = PrivateKeyDer::try_from(own.signing_key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "the same provider as the client's")]
    let config = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key);
    let config = Arc::new(config.unwrap());
    start_server(move |stream| {
        let mut tls = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        let head = read_request_head(&mut tls);
        tls.write_all(&build_response(&head))?;
        tls.conn.send_close_notify();
        tls.flush()
    })
}

impl Site {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let port = start_tls_server(&sandbox, build_response);
        Self { sandbox, port }
    }

    fn build_import_command(&self, user: &str, path: &str) -> Command {
        let url = format!("https://{user}127.0.0.1:{}{path}", self.port);
        let mut command = self.sandbox.build_command(&[
            "import",
            &url,
            "--allow-private",
            "--yes",
            "--enable",
            "--replace",
        ]);
        command.envs(
            ["SSL_CERT_FILE", "GIT_SSL_CAINFO"]
                .map(|name| (name, self.sandbox.get_path("../ca.pem"))),
        );
        command
    }

    fn run_import(&self, path: &str) -> Output {
        Output::from_command(&mut self.build_import_command("", path))
    }
}

#[test]
fn download_imports_zip_or_skill_file() {
    for (path, name) in
        [("/tea.zip", "tea"), ("/moved.zip", "tea"), ("/latest", "tea"), ("/raw/SKILL.md", "mint")]
    {
        let site = Site::new();
        site.run_import(path).assert_success();
        assert_eq!(
            site.sandbox.read_file(&format!(".claude/skills/{name}/SKILL.md")),
            build_skill_text(name)
        );
    }
}

#[test]
fn tar_is_downloaded_without_trying_git() {
    let site = Site::new();
    for path in ["/kit.tar", "/kit.tar.gz", "/kit.tgz"] {
        let mut command = site.build_import_command("", path);
        Output::from_command(command.arg("--list").env("PATH", ""))
            .assert_success()
            .assert_output_contains("Brews mint");
    }
}

#[test]
fn download_installs_nothing_for_invalid_response() {
    let site = Site::new();
    site.run_import("/gone.zip").assert_exit_code(2).assert_output_contains("404");
    site.run_import("/loop.zip").assert_exit_code(2).assert_output_contains("more than 5 times");
    site.run_import("/cut/SKILL.md")
        .assert_exit_code(2)
        .assert_output_contains("could not be reached");
    site.run_import("/plain.zip").assert_exit_code(1).assert_output_contains("is not https");
    site.run_import("/huge.zip").assert_exit_code(1).assert_output_contains("larger than 256 MiB");
    site.run_import("/page/SKILL.md")
        .assert_exit_code(1)
        .assert_output_contains("neither a directory, a zip nor");
    Output::from_command(
        site.build_import_command("", "/tea.zip")
            .env("SSL_CERT_FILE", site.sandbox.get_path("../other.pem")),
    )
    .assert_exit_code(2)
    .assert_output_contains("certificate");
    assert!(!site.sandbox.get_path(".claude").exists());
}

#[test]
fn credentials_are_sent_only_to_server() {
    let site = Site::new();
    for (path, status) in
        [("/own.zip?token=sesame", 0), ("/gone.zip?token=sesame", 2), ("/gone.git", 2)]
    {
        Output::from_command(&mut site.build_import_command("me:hunter2@", path))
            .assert_exit_code(status)
            .assert_output_lacks("hunter2")
            .assert_output_lacks("sesame");
    }
    let mut written = super::read_directory_files(&site.sandbox.root);
    written.retain(|path, _| !path.contains("/queries/"));
    let texts: Vec<_> = written.values().map(|(bytes, _)| String::from_utf8_lossy(bytes)).collect();
    assert!(texts.iter().any(|text| text.contains("/own.zip")));
    assert!(texts.iter().all(|text| !text.contains("hunter2") && !text.contains("sesame")));
}

#[test]
fn download_uses_configured_proxy() {
    let (site, (tell, told)) = (Site::new(), mpsc::channel());
    let port = site.port;
    let proxy = start_server(move |client| {
        tell.send(read_request_head(&client)).unwrap();
        let server = TcpStream::connect(("127.0.0.1", port))?;
        (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &client, &mut &server));
            io::copy(&mut &server, &mut &client).map(drop)
        })
    });
    Output::from_command(
        site.build_import_command("", "/tea.zip")
            .env("HTTPS_PROXY", format!("http://127.0.0.1:{proxy}")),
    )
    .assert_success();
    assert!(told.try_recv().unwrap().starts_with(&format!("CONNECT 127.0.0.1:{port} ")));
}

#[test]
fn download_error_names_cause_of_http_status() {
    let site = Site::new();
    site.run_import("/busy.zip")
        .assert_exit_code(2)
        .assert_output_contains("rate limiting")
        .assert_output_contains("after 30s")
        .assert_output_lacks("password");
    site.run_import("/private.zip")
        .assert_exit_code(2)
        .assert_output_contains("requires authentication");
}

#[test]
fn ambiguous_url_is_downloaded_unless_server_fails() {
    let site = Site::new();
    site.run_import("/bucket").assert_success();
    site.run_import("/page").assert_success();
    site.run_import("/down")
        .assert_exit_code(2)
        .assert_output_contains("had a server error (HTTP 502");
}
