//! Rebuilds a lockfile that has merge conflict markers.

use super::compare::{find_request, has_requested_source};
use crate::config::Environment;
use crate::install::directory::{InstallDirectory, InstallLocation};
use crate::lockfile::{LockEntry, Lockfile, LockfileError, SkillName};
use crate::manifest::Manifest;
use crate::util::text;

impl<'a> InstallDirectory<'a> {
    /// As [`Self::open`], but a conflicted lockfile gets the entries of both sides. Where they
    /// differ, `manifest` decides. Also returns the skills for which it cannot.
    pub fn open_merged(
        environment: &'a Environment,
        location: InstallLocation,
        manifest: &Manifest,
    ) -> Result<(Self, Vec<SkillName>), LockfileError> {
        let error = match Self::open(environment, location.clone()) {
            Err(error) if error.is_merge_conflict() => error,
            result => return Ok((result?, Vec::new())),
        };
        let path = location.get_lockfile_path();
        let (conflicted_text, _) = text::read_text(&path)?.unwrap_or_default();
        let sides = text::split_conflict_sides(&conflicted_text);
        let parse_side = |text: &str| Lockfile::parse(text, &path).ok();
        let Some((ours, theirs)) =
            sides.and_then(|sides| parse_side(&sides.ours).zip(parse_side(&sides.theirs)))
        else {
            return Err(error);
        };
        let mut directory = Self::from_lockfile(environment, location, ours, Some(conflicted_text));
        directory.is_modified = true;
        directory.lockfile.is_legacy |= theirs.is_legacy;
        let mut disputed_names = Vec::new();
        for (name, their_entry) in theirs.skills {
            let is_requested = |locked: &LockEntry| {
                find_request(manifest, &directory, &name).is_some_and(|request| {
                    let spec = request.spec.as_ref();
                    has_requested_source(&directory, &name, locked, &request.entry, spec)
                })
            };
            if let Some(our_entry) = directory.get_entry(&name)
                && (is_requested(our_entry) || !is_requested(&their_entry))
            {
                let is_other_version = our_entry.files != their_entry.files;
                if is_other_version && is_requested(our_entry) == is_requested(&their_entry) {
                    disputed_names.push(name);
                }
                continue;
            }
            directory.lockfile.skills.insert(name, their_entry);
        }
        Ok((directory, disputed_names))
    }
}
