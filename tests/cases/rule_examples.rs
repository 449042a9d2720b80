//! Each rule's own examples. The library supplies only the examples; the binary checks them.

use libtest_mimic::Trial;
use serde_json::{Value, json};
use skills::lint::{Example, Rule, Sample, rules};
use skills::util::platform::set_executable;

use crate::create_trial;
use crate::sandbox::{Output, Sandbox};

fn create_example_project(example: &Example) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, sample) in example.list_files() {
        match sample {
            Sample::Link(target) => _ = sandbox.create_symlink(path, target),
            Sample::Filler { files, .. } => (0..files).for_each(|n| {
                _ = sandbox.write_file(&format!("{path}/{n}.bin"), sample.build_text(path))
            }),
            _ => set_executable(
                &sandbox.write_file(path, sample.build_text(path)).get_path(path),
                matches!(sample, Sample::Executable(_)),
            )
            .unwrap(),
        }
    }
    sandbox
}

/// The arguments of a `validate` that runs `rule`.
fn build_args(rule: &Rule) -> Vec<&'static str> {
    if rule.is_pedantic() { vec!["validate", "--pedantic"] } else { vec!["validate"] }
}

fn assert_no_findings(sandbox: &Sandbox, args: &[&str]) {
    assert_eq!(sandbox.get_json(args)["findings"], json!([]));
}

fn check_bad_example(rule: &Rule) {
    let sandbox = create_example_project(&rule.bad);
    let report = sandbox.get_json(&build_args(rule));
    let findings = report["findings"].as_array().unwrap();
    let finding = findings.iter().find(|finding| finding["rule"] == rule.name);
    let finding = finding.unwrap_or_else(|| panic!("the rule is not reported: {report:#}"));
    assert_ne!(finding["help"], "");
    assert_eq!(finding["fix"], json!(rule.fix));
    assert!(rule.rationale.ends_with('.') && !rule.summary.is_empty());
    if rule.is_pedantic() {
        assert_no_findings(&sandbox, &["validate"]);
    }
}

fn check_good_example(rule: &Rule) {
    assert_no_findings(&create_example_project(&rule.good), &build_args(rule));
}

fn check_fix_converges(rule: &Rule) {
    let sandbox = create_example_project(&rule.bad);
    let mut args = build_args(rule);
    args.push(if json!(rule.fix) == "safe" { "--fix" } else { "--unsafe-fixes" });
    assert_no_findings(&sandbox, &args);
    sandbox
        .run(&["validate", "--diff", "--unsafe-fixes"])
        .assert_success()
        .assert_output_contains("Would fix 0");
}

/// `INSTA_UPDATE=always cargo test` regenerates the snapshots.
fn check_rendered_output(rule: &Rule) {
    let sandbox = create_example_project(&rule.bad);
    let Output { code, stdout, stderr } =
        Output::from_command(sandbox.build_command(&build_args(rule)).env("COLUMNS", "100"));
    let code = code.unwrap();
    let transcript =
        format!("exit status: {code}\n----- stdout -----\n{stdout}----- stderr -----\n{stderr}")
            .replace(sandbox.root.to_str().unwrap(), "[SANDBOX]");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(rule.name, transcript);
    });
}

/// Every rule that `skills rules` lists has its examples run.
fn check_rule_list() {
    let report = Sandbox::new().get_json(&["rules"]);
    let listed: Vec<&Value> =
        report["rules"].as_array().unwrap().iter().map(|rule| &rule["name"]).collect();
    assert_eq!(listed, rules::iter_rules().map(|rule| rule.name).collect::<Vec<_>>());
}

pub fn collect_trials() -> Vec<Trial> {
    let mut trials = vec![create_trial("rule::list_is_complete".into(), check_rule_list)];
    for rule in rules::iter_rules() {
        let mut add_trial = |name: &str, check: fn(&Rule)| {
            trials.push(create_trial(format!("rule::{}::{name}", rule.name), move || check(rule)));
        };
        add_trial("bad_example_is_reported", check_bad_example);
        add_trial("good_example_is_clean", check_good_example);
        add_trial("output_matches_snapshot", check_rendered_output);
        if rule.fix.is_some() {
            add_trial("fix_converges", check_fix_converges);
        }
    }
    trials
}
