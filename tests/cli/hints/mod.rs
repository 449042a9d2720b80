//! Every `skills` command that a message suggests works when it is pasted into a shell.
//!
//! A suggestion can only be built with `CommandLine`, which logs its call site at `-vv`. A call site
//! counts as covered once a scenario has printed its command, pasted it and verified the effect.

mod adoption;
mod authoring;
mod doctor;
mod empty_checks;
mod inspection;
mod local_edits;
mod management;
mod profiles;
mod scenario;
mod source_scan;

use std::collections::BTreeSet;
use std::thread;

#[test]
fn suggested_commands_work_when_pasted() {
    let groups = [
        adoption::build_scenarios(),
        authoring::build_scenarios(),
        doctor::build_scenarios(),
        empty_checks::build_scenarios(),
        inspection::build_scenarios(),
        local_edits::build_scenarios(),
        management::build_scenarios(),
        profiles::build_scenarios(),
    ];
    let mut threads = Vec::new();
    for scenario in groups.into_iter().flatten() {
        // The name identifies the scenario in a panic message.
        let builder = thread::Builder::new().name(scenario.location.to_string());
        threads.push(builder.spawn(move || scenario.verify_hints()).unwrap());
    }
    let results: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
    let failure_count = results.iter().filter(|result| result.is_err()).count();
    assert_eq!(failure_count, 0, "{failure_count} of {} scenarios failed", results.len());

    let covered_sites: BTreeSet<_> = results.into_iter().flatten().flatten().collect();
    let call_sites = source_scan::find_call_sites();
    let uncovered_sites: Vec<_> = call_sites.difference(&covered_sites).collect();
    assert!(uncovered_sites.is_empty(), "no scenario pastes the command of {uncovered_sites:#?}");
    let unknown_sites: Vec<_> = covered_sites.difference(&call_sites).collect();
    assert!(unknown_sites.is_empty(), "the scan of src/ missed {unknown_sites:#?}");
}
