//! Compares `skills list` with what the real agents were recorded to load.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use base64::Engine;
use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::create_trial;
use crate::sandbox::{Output, Sandbox};

const CASES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/conformance");

/// Longer texts are recorded by the start of their SHA-256.
const SHORT_TEXT: usize = 300;

/// Paths are from the sandbox's root, which `@SANDBOX@` stands for.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    id: String,
    agent: String,
    /// For a directory, the name of a file in `trees/` whose entries it contains.
    trees: BTreeMap<String, String>,
    files: BTreeMap<String, Value>,
    git_roots: Vec<String>,
    git: Vec<Vec<String>>,
    cwd: String,
    env: BTreeMap<String, String>,
    touched: Vec<String>,
    /// The text that the model was shown for each name.
    listed: Option<BTreeMap<String, Value>>,
    /// Without `listed`: the names that loaded, and the files that some of them led to.
    loaded: BTreeSet<String>,
    winners: BTreeMap<String, BTreeSet<String>>,
}

fn write_case_files(sandbox: &Sandbox, case: &Case) {
    let mut files = Vec::new();
    for (directory, tree_name) in &case.trees {
        let source = fs::read(format!("{CASES_DIRECTORY}/trees/{tree_name}.json")).unwrap();
        let tree: BTreeMap<String, Value> = serde_json::from_slice(&source).unwrap();
        files.extend(tree.into_iter().map(|(name, value)| (format!("{directory}/{name}"), value)));
    }
    for (name, content) in files.into_iter().chain(case.files.clone()) {
        let path = format!("../{name}");
        if let Some(text) = content.as_str() {
            sandbox.write_file(&path, text);
        } else if let Some(target) = content["symlink"].as_str() {
            sandbox.create_symlink(&path, target);
        } else if let Some(encoded) = content["base64"].as_str() {
            sandbox.write_file(&path, base64::prelude::BASE64_STANDARD.decode(encoded).unwrap());
        } else if let Ok(parts) = Vec::<(String, usize)>::deserialize(&content["parts"]) {
            sandbox.write_file(
                &path,
                parts.iter().map(|(text, times)| text.repeat(*times)).collect::<String>(),
            );
        } else {
            fs::create_dir_all(sandbox.get_path(&path)).unwrap();
        }
    }
    for root in &case.git_roots {
        sandbox.run_git("../", &["init", "-q", root]);
    }
    for args in &case.git {
        sandbox.run_git("../", &args.iter().map(String::as_str).collect::<Vec<_>>());
    }
    fs::create_dir_all(sandbox.root.join(&case.cwd)).unwrap();
}

fn to_recorded_form(text: &str) -> Value {
    let digest: String =
        Sha256::digest(text).iter().take(5).map(|byte| format!("{byte:02x}")).collect();
    if text.chars().count() <= SHORT_TEXT { text.into() } else { json!({ "sha": digest }) }
}

fn check_case(case: &Value) {
    let sandbox = Sandbox::without_git();
    let case: Case = serde_json::from_str(
        &case.to_string().replace("@SANDBOX@", sandbox.root.to_str().unwrap()),
    )
    .unwrap();
    write_case_files(&sandbox, &case);
    let mut command =
        sandbox.build_command(&["list", "--all", "--format", "json", "--agent", &case.agent]);
    command
        .args(case.touched.iter().flat_map(|file| ["--file", file]))
        .envs(&case.env)
        .current_dir(sandbox.root.join(&case.cwd));
    let document = Output::from_command(&mut command).assert_success().parse_json();
    let skills =
        document["skills"].as_array().unwrap().iter().filter(|skill| skill["scope"] != "bundled");
    let name = |skill: &Value| skill["name"].as_str().unwrap().to_owned();
    if let Some(expected) = case.listed {
        let listed = skills
            .filter_map(|skill| Some((name(skill), to_recorded_form(skill["listed"].as_str()?))));
        return assert_eq!(listed.collect::<BTreeMap<_, _>>(), expected, "{}", case.id);
    }
    let loaded = skills.filter(|skill| skill["status"] == "active" || skill["status"] == "manual");
    assert_eq!(loaded.clone().map(name).collect::<BTreeSet<_>>(), case.loaded, "{}", case.id);
    for (expected_name, files) in &case.winners {
        let actual = loaded
            .clone()
            .filter(|skill| skill["name"] == **expected_name)
            .map(|skill| skill["path"].as_str().unwrap().into());
        assert_eq!(
            actual.collect::<BTreeSet<_>>(),
            files.iter().map(|file| sandbox.root.join(file)).collect(),
            "{}",
            case.id
        );
    }
}

/// One test for each case of each file in `fixtures/conformance/`.
pub fn collect_trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(CASES_DIRECTORY).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            continue;
        }
        let cases: Vec<Value> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        assert!(!cases.is_empty(), "{} has no cases", path.display());
        let file_stem = path.file_stem().unwrap().display();
        for case in cases {
            let name = format!("conformance::{file_stem}::{}", case["id"].as_str().unwrap());
            trials.push(create_trial(name, move || check_case(&case)));
        }
    }
    trials
}
