//! Marks the fixes that would give a skill a capability that it does not have today.

use super::finding::Finding;
use super::fix::{Applicability, FixAction};
use crate::agents::claude;
use crate::skill::Skill;

/// The keys that pre-approve tools or register hooks.
pub const GRANTING_KEYS: [&str; 2] = ["allowed-tools", "hooks"];

/// If Claude Code does not see a granting key today, a fix that lets it parse or load the skill
/// would activate that key, and so is unsafe.
pub fn mark_granting_fixes(skill: &Skill, findings: &mut [Finding]) {
    if findings.iter().all(|finding| finding.fix.is_none()) {
        return;
    }
    let pairs = skill.frontmatter.root.as_pairs();
    let mut granted_keys = GRANTING_KEYS.to_vec();
    granted_keys.retain(|key| pairs.iter().any(|pair| pair.key == *key && !pair.value.is_null()));
    if granted_keys.is_empty() {
        return;
    }
    let parsed_fields = claude::parse_document(skill).fields;
    let has_unparsed_grant = granted_keys
        .iter()
        .any(|key| parsed_fields.as_deref().and_then(|fields| fields.get(key)).is_none());
    for finding in findings {
        let repairs_parsing = finding.path == skill.path
            && finding.rule.explains.iter().any(|kind| kind.is_structural());
        if let Some(fix) = &mut finding.fix
            && (has_unparsed_grant && repairs_parsing
                || matches!(fix.action, FixAction::Rename { .. })
                || finding.key.as_deref() == Some("paths"))
        {
            fix.applicability = Applicability::Unsafe;
        }
    }
}
