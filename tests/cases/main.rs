//! Data-driven tests: one for each conformance case, and for each example of each rule.
//!
//! Select them by name, as in `cargo test --test cases rule::broken-link`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

// The cases were recorded on Linux, and need symlinks and case-sensitive file names.
#[cfg(target_os = "linux")]
mod conformance;
#[cfg(target_os = "linux")]
mod rule_examples;
#[expect(dead_code, reason = "only tests/cli uses every helper")]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// A test that fails if `check` panics.
#[cfg(target_os = "linux")]
fn create_trial(name: String, check: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        check();
        Ok(())
    })
}

fn main() -> ExitCode {
    let collectors: &[fn() -> Vec<Trial>] = &[
        #[cfg(target_os = "linux")]
        conformance::collect_trials,
        #[cfg(target_os = "linux")]
        rule_examples::collect_trials,
    ];
    let trials = collectors.iter().flat_map(|collect| collect()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
