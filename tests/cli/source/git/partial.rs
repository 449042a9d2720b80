//! What is transferred from a repository, and in which object format.

use super::{
    TEA, UPSTREAM, commit_upstream, create_command_with_program, create_remote_base,
    create_sandbox_with_upstream, run_import,
};
use crate::sandbox::{Output, Sandbox};

/// The size from which the first request omits a blob.
const LARGE_BLOB_BYTES: usize = 512 << 10;
const UNIT: usize = 16 << 10;

/// A large blob that compresses to about `packed_size` bytes: zeros, then xorshift output.
fn generate_blob(seed: u64, packed_size: usize) -> Vec<u8> {
    let mut state = seed + 0x9e37_79b9;
    let words = std::iter::repeat_with(|| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state.to_le_bytes()
    });
    let mut bytes = vec![0; LARGE_BLOB_BYTES];
    bytes.extend(words.flatten().take(packed_size));
    bytes
}

/// Runs a command that must succeed, and returns the bytes of the packs that git received.
fn measure_transfer(sandbox: &Sandbox, args: &[&str]) -> usize {
    let trace = sandbox.write_file("../packs", "").get_path("../packs");
    Output::from_command(sandbox.build_command(args).env("GIT_TRACE_PACKFILE", &trace))
        .assert_success();
    trace.metadata().unwrap().len() as usize
}

#[test]
fn fetch_omits_large_blobs_outside_selected_skill() {
    let (sandbox, url) = create_sandbox_with_upstream();
    let shared = generate_blob(1, UNIT);
    sandbox
        .write_file("../up.git/video.bin", generate_blob(2, 2 * UNIT))
        .write_skill("../up.git/skills/mint")
        .write_file("../up.git/skills/mint/leaf.bin", generate_blob(3, UNIT + UNIT / 2))
        .write_file("../up.git/common/font.bin", &shared)
        .create_symlink("../up.git/skills/tea/assets", "../../common");
    commit_upstream(&sandbox);

    let expected = UNIT..UNIT + UNIT / 2;
    let import = ["import", &url, "-y", "--enable", "-s", "tea"];
    assert!(expected.contains(&measure_transfer(&sandbox, &import)));
    std::fs::remove_dir_all(sandbox.get_path(TEA)).unwrap();
    assert!(expected.contains(&measure_transfer(&sandbox, &["sync"])));
    commit_upstream(sandbox.write_file("../up.git/skills/tea/v", "second\n"));
    assert!(expected.contains(&measure_transfer(&sandbox, &["update", "--yes"])));
    assert_eq!(sandbox.read_file(&format!("{TEA}/v")), "second\n");
    assert_eq!(std::fs::read(sandbox.get_path(&format!("{TEA}/assets/font.bin"))).unwrap(), shared);

    let listing = sandbox.get_json(&["import", &url, "--list"]);
    assert!(listing["skills"][0]["bytes"].as_u64().unwrap() > LARGE_BLOB_BYTES as u64, "{listing}");
    assert!(
        measure_transfer(&sandbox, &["import", &url, "-y", "--enable", "--all", "--replace"])
            < 3 * UNIT
    );
    assert!(sandbox.get_path(".claude/skills/mint/leaf.bin").exists());
}

#[test]
fn fetch_takes_one_request_for_small_repository() {
    let (sandbox, url) = create_sandbox_with_upstream();
    commit_upstream(sandbox.write_skill("../up.git/skills/mint"));
    let script = "case \" $* \" in *' fetch '*|*' ls-remote '*) echo >> \"$HOME/requests\";; esac\nexec git \"$@\"";
    let args = ["import", &url, "--yes", "--enable", "--skill", "tea"];
    Output::from_command(&mut create_command_with_program(&sandbox, &args, "git", script))
        .assert_success();
    assert_eq!(sandbox.read_file("~/requests"), "\n");
}

#[test]
fn fetch_restarts_without_blobs_after_large_first_transfer() {
    let (sandbox, url) = create_sandbox_with_upstream();
    commit_upstream(
        sandbox
            .write_file("../up.git/w.md", "wet")
            .create_symlink("../up.git/skills/tea/w.md", "../../w.md"),
    );
    let script = "case \"$*\" in *blob:limit*) dd if=/dev/null of=\"$GIT_DIR/pack\" bs=1048576 seek=2048;; esac\nexec git \"$@\"";
    let args = ["import", &url, "--yes", "--enable", "--skill", "tea"];
    Output::from_command(&mut create_command_with_program(&sandbox, &args, "git", script))
        .assert_success();
    assert_eq!(sandbox.read_file(&format!("{TEA}/w.md")), "wet");
}

#[test]
fn fetch_is_rejected_past_transfer_limit() {
    let (sandbox, url) = create_sandbox_with_upstream();
    // A sparse file stands for a pack that keeps growing.
    let script = "case \" $* \" in *' fetch '*) dd if=/dev/null of=\"$GIT_DIR/pack\" bs=1048576 seek=2048; exec sleep 60;; esac\nexec git \"$@\"";
    let mut command = create_command_with_program(&sandbox, &["import", &url], "git", script);
    Output::from_command(&mut command)
        .assert_exit_code(1)
        .assert_stderr_contains("exceeds the hard limit of 1");
}

#[test]
fn fetch_works_without_filter_or_blob_requests() {
    for (allows_filter, protocol) in [("false", "2"), ("true", "0")] {
        let (sandbox, _) = create_sandbox_with_upstream();
        commit_upstream(
            sandbox.write_file("../up.git/skills/tea/leaf.bin", generate_blob(1, UNIT)),
        );
        let url = format!("{}/up.git", create_remote_base(&sandbox));
        sandbox.run_git(UPSTREAM, &["config", "uploadpack.allowFilter", allows_filter]);
        sandbox.run_git(UPSTREAM, &["config", "--global", "protocol.version", protocol]);
        run_import(&sandbox, &[&url]).assert_success();
        assert_eq!(
            sandbox.get_path(&format!("{TEA}/leaf.bin")).metadata().unwrap().len(),
            (LARGE_BLOB_BYTES + UNIT) as u64
        );
    }
}

#[test]
fn import_works_for_each_object_format() {
    for (format, default_format) in [("sha256", "sha1"), ("sha1", "sha256")] {
        let sandbox = Sandbox::new();
        sandbox
            .write_skill("../up.git/skills/tea")
            .run_git(UPSTREAM, &["init", "--object-format", format]);
        let (head, url) = (commit_upstream(&sandbox), sandbox.get_file_url(UPSTREAM));
        let run_command = |args: &[&str]| {
            Output::from_command(
                sandbox.build_command(args).env("GIT_DEFAULT_HASH", default_format),
            )
            .assert_success()
        };
        for fragment in ["", "#main", &format!("#{}", &head[..9]), "/tree/main/skills"] {
            run_command(&["import", &format!("{url}{fragment}"), "--yes", "--enable", "--replace"]);
            assert!(sandbox.read_file(".claude/skills.lock").contains(&head));
        }
        std::fs::remove_dir_all(sandbox.get_path(TEA)).unwrap();
        run_command(&["sync"]);
        assert!(sandbox.get_path(TEA).exists());
    }
}
