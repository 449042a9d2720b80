//! `doctor`: one report over every agent in use and both scopes. Offline.

mod copies;
mod diff;
mod findings;
pub mod fix;
mod inventory;
mod report;
mod symlinks;
mod unused;

pub use diff::{CopyDiff, compare_copies};
pub use inventory::Inventory;
pub use report::{DoctorFinding, DoctorReport, FindingKind, FindingSeverity, UsageEvidence};

use super::OpsContext;
use findings::FindingCollector;

pub fn diagnose_skills(context: &OpsContext, inventory: &Inventory) -> DoctorReport {
    let groups = copies::find_copy_groups(context, inventory);
    let symlinks = symlinks::plan_symlinks(&context.environment, inventory, &groups);
    let usage = unused::UsageIndex::read(context, inventory);
    let overlaps = findings::find_competitors(context, inventory);

    let mut collector = FindingCollector::new(context);
    for catalog in &inventory.catalogs {
        collector.add_load_findings(catalog, &groups);
        collector.add_budget_findings(catalog);
    }
    collector.add_copy_findings(&groups, &symlinks);
    collector.add_unused_findings(&usage, &overlaps);
    collector.add_competing_findings(&overlaps);
    collector.add_unmanaged_findings();
    DoctorReport {
        agents: inventory.catalogs.iter().map(|catalog| catalog.agent.id()).collect(),
        skill_count: inventory.count_skills(context),
        evidence: usage.evidence,
        findings: collector.into_findings(),
    }
}
