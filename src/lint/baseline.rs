//! A record of the findings that a repository has accepted for now.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::finding::Finding;
use crate::util::format_version::{FormatVersionError, check_format_version};
use crate::util::paths;
use crate::util::text::collapse_whitespace;

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Baseline {
    version: u32,
    /// By path from the repository root, then by rule: the fingerprints, sorted.
    findings: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("`{}` is not a baseline file ({cause})", path.display())]
    Invalid { path: PathBuf, cause: serde_json::Error },
    #[error(transparent)]
    Version(#[from] FormatVersionError),
}

/// Identifies a finding independently of its line number and of the machine.
pub fn compute_fingerprint(finding: &Finding, root: &Path) -> String {
    let (line_text, marked_text) = finding
        .excerpt
        .as_ref()
        .map(|excerpt| (collapse_whitespace(&excerpt.text), &excerpt.text[excerpt.marked.clone()]))
        .unwrap_or_default();
    let parts =
        [finding.rule.name, &get_relative_path(finding, root), &line_text, marked_text.trim()];
    const_hex::encode(&Sha256::digest(parts.join("\0"))[..8])
}

pub fn get_relative_path(finding: &Finding, root: &Path) -> String {
    paths::to_slash_string(finding.path.strip_prefix(root).unwrap_or(&finding.path))
}

impl Baseline {
    pub fn from_findings(findings: &[Finding], root: &Path) -> Self {
        let mut baseline = Self { version: VERSION, findings: BTreeMap::new() };
        for finding in findings.iter().flat_map(Finding::iter_locations) {
            let rules = baseline.findings.entry(get_relative_path(finding, root)).or_default();
            rules
                .entry(finding.rule.name.into())
                .or_default()
                .push(compute_fingerprint(finding, root));
        }
        for fingerprints in baseline.findings.values_mut().flat_map(BTreeMap::values_mut) {
            fingerprints.sort();
        }
        baseline
    }

    /// `path` names the file in errors.
    pub fn parse(path: &Path, source: &str) -> Result<Self, BaselineError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let to_error = |cause| BaselineError::Invalid { path: path.into(), cause };
        let Versioned { version } = serde_json::from_str(source).map_err(to_error)?;
        check_format_version(path, version, VERSION)?;
        serde_json::from_str(source).map_err(to_error)
    }

    /// Copies the entries of `old` whose path and rule this run did not check.
    pub fn with_unchecked_entries(
        mut self,
        old: Self,
        was_checked: impl Fn(&str, &str) -> bool,
    ) -> Self {
        for (path, rules) in old.findings {
            for (rule, fingerprints) in
                rules.into_iter().filter(|(rule, _)| !was_checked(&path, rule))
            {
                self.findings.entry(path.clone()).or_default().entry(rule).or_insert(fingerprints);
            }
        }
        self
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Removes the accepted findings, using each entry once, and returns their number.
    pub fn remove_accepted(self, findings: &mut Vec<Finding>, root: &Path) -> usize {
        let original_count = findings.len();
        // A fingerprint includes its path and rule, so one table serves all of them.
        let mut unused_counts = FxHashMap::<String, usize>::default();
        for accepted in self.findings.into_values().flat_map(BTreeMap::into_values).flatten() {
            *unused_counts.entry(accepted).or_default() += 1;
        }
        let mut is_accepted =
            |finding: &Finding| match unused_counts.get_mut(&compute_fingerprint(finding, root)) {
                Some(count) if *count > 0 => {
                    *count -= 1;
                    true
                }
                _ => false,
            };
        findings.retain_mut(|finding| finding.retain_unsuppressed(&mut is_accepted));
        original_count - findings.len()
    }
}
