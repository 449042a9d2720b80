//! Ranks every request in `fixtures/routing/requests/`, and fails if fewer reach their skill.
//!
//! The requests are model-labelled. The collections that they were written for are not in this
//! repository, so `fixtures/routing/catalogs/` has a model-written description for each label. The
//! minimums are measured counts that detect a regression; they are not accuracy figures.

use std::fs;

use serde_json::Value;

use super::FIXTURES;
use crate::sandbox::Sandbox;

/// The lines of `file`, each a skill's name, a tab, and a text.
fn read_pairs(file: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(format!("{FIXTURES}/{file}")).unwrap();
    let pairs = text.lines().map(|line| line.split_once('\t').unwrap());
    pairs.map(|(name, text)| (name.into(), text.into())).collect()
}

fn install_catalog(set: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    if set == "codeforge" {
        for entry in fs::read_dir(format!("{FIXTURES}/skills")).unwrap().map(Result::unwrap) {
            let path = format!(".claude/skills/{}/SKILL.md", entry.file_name().display());
            sandbox.write_file(&path, fs::read(entry.path().join("SKILL.md")).unwrap());
        }
    } else {
        for (name, description) in read_pairs(&format!("catalogs/{set}.tsv")) {
            sandbox.write_described_skill(&name, &description, "");
        }
    }
    sandbox
}

fn rank_request(sandbox: &Sandbox, request: &str) -> Vec<Value> {
    sandbox.get_json(&["match", request, "--limit", "3"])["matches"].as_array().unwrap().clone()
}

/// `minimums` are the counts of requests whose skill is first, in the top three and suggested, and
/// of off-topic requests without a suggestion.
fn assert_minimum_counts(set: &str, minimums: [usize; 4]) {
    let sandbox = install_catalog(set);
    let [mut first, mut top_three, mut suggested, mut silent] = [0; 4];
    for (label, request) in read_pairs(&format!("requests/{set}.tsv")) {
        let matches = rank_request(&sandbox, &request);
        let index = matches.iter().position(|skill| skill["name"] == label);
        first += usize::from(index == Some(0));
        top_three += usize::from(index.is_some());
        suggested += usize::from(index.is_some_and(|index| matches[index]["suggested"] == true));
    }
    let off_topic = fs::read_to_string(format!("{FIXTURES}/requests/off-topic.txt")).unwrap();
    for request in off_topic.lines() {
        let matches = rank_request(&sandbox, request);
        silent += usize::from(matches.iter().all(|skill| skill["suggested"] == false));
    }
    let counts = [first, top_three, suggested, silent];
    let is_sufficient = counts.iter().zip(minimums).all(|(&count, minimum)| count >= minimum);
    assert!(is_sufficient, "{set}: counts {counts:?} are below the minimums {minimums:?}");
}

macro_rules! request_sets {
    ($($set:ident: $minimums:expr,)*) => {
        $(#[test] fn $set() { assert_minimum_counts(stringify!($set), $minimums); })*

        #[test]
        fn request_files_are_all_tested() {
            let file_count = fs::read_dir(format!("{FIXTURES}/requests")).unwrap().count();
            assert_eq!(file_count, [$(stringify!($set),)* "off-topic"].len());
        }
    };
}

request_sets! {
    business: [23, 24, 7, 30],
    chinese: [8, 8, 2, 30],
    codeforge: [15, 15, 15, 30],
    japanese: [7, 7, 4, 30],
    korean: [5, 5, 4, 30],
    moai: [14, 15, 11, 30],
    software: [35, 35, 10, 30],
    tools: [27, 29, 18, 30],
    workflow: [24, 25, 12, 30],
}
