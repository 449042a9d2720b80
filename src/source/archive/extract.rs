//! Writes an archive's members into a temporary tree, for discovery to read like any directory.
//!
//! Directories are created first and symlinks last, and nothing is overwritten, so no write can
//! pass through a symlink. A member that cannot be written rejects only the skill that contains it.

use std::collections::BTreeSet;
use std::io;
use std::io::{Read, Write};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Listing, Member, MemberKind};
use crate::config;
use crate::skill::exclusion::{Exclusion, is_artifact};
use crate::source::entry::EntryError;
use crate::source::hard_limits::HardLimitError;
use crate::source::tree::SourceTree;
use crate::source::{FetchError, entry, hard_limits, packs};
use crate::util::platform;

/// The paths that were not written, each with the cause.
pub type Unwritten = Vec<(String, EntryError)>;

pub trait ArchiveReader {
    fn list_members(&self) -> Result<Listing, FetchError>;

    /// Calls [`write_file`] for each of `files`, which are in the archive's order.
    fn write_files(&self, files: &[&Member], root: &Path) -> Result<Unwritten, FetchError>;
}

pub fn extract_tree(reader: &impl ArchiveReader, title: &str) -> Result<SourceTree, FetchError> {
    let listing = reader.list_members()?;
    let symlink_targets = listing.find_symlink_targets();
    let Listing { mut members, is_from_git, packed_size, .. } = listing;
    let mut tree = SourceTree::create_temporary(title)?;
    // Finder's `__MACOSX` and `._*` would hide that everything else is in one directory.
    let mut generated = BTreeSet::new();
    for member in members.extract_if(.., |member| is_artifact(get_top_name(&member.path))) {
        generated.insert(get_top_name(&member.path).to_owned());
    }
    tree.excluded.extend(generated.into_iter().map(|name| (name, Exclusion::Artifact)));
    let sizes = members.iter().map(|member| (member.path.as_str(), member.size));
    hard_limits::check_archive(sizes, packed_size)?;
    let is_relevant = |path: &str| {
        entry::get_skill_directory(path).is_some() || packs::is_manifest(path.as_ref())
    };
    if !members.iter().any(|member| is_relevant(&member.path)) {
        return Ok(tree);
    }

    reject_oversized_skills(&mut members);
    create_directories(&mut members, &symlink_targets, &tree.root)?;
    tree.unwritten = write_members(reader, &members, &tree.root)?;
    if let Some(wrapper) = find_wrapper(&members, is_from_git) {
        tree.root.push(wrapper);
        tree.title = wrapper.into();
        for (path, _) in &mut tree.unwritten {
            *path = entry::strip_directory_prefix(path, wrapper).unwrap_or(path).to_owned();
        }
    }
    Ok(tree)
}

fn get_top_name(path: &str) -> &str {
    path.split_once('/').map_or(path, |(name, _)| name)
}

/// Writing many small files is slow, so a skill with too many is rejected before they are written.
fn reject_oversized_skills(members: &mut [Member]) {
    let skills: FxHashSet<_> =
        members.iter().filter_map(|member| entry::get_skill_directory(&member.path)).collect();
    let mut indices_by_skill = FxHashMap::<_, Vec<_>>::default();
    for (index, member) in members.iter().enumerate() {
        let mut directories = entry::iter_parent_directories(&member.path).chain([""]);
        if let Some(skill) = directories.find(|directory| skills.contains(directory)) {
            indices_by_skill.entry(skill).or_default().push(index);
        }
    }
    indices_by_skill.retain(|_, indices| indices.len() > config::hard_limits::MAX_SKILL_ENTRIES);
    let rejected: Vec<_> = indices_by_skill.into_values().flatten().collect();
    for index in rejected {
        members[index].kind = MemberKind::Rejected(EntryError::TooMany);
    }
}

/// Rejects the members of a directory whose name the file system equates with another's.
fn create_directories(
    members: &mut [Member],
    symlink_targets: &[String],
    root: &Path,
) -> Result<(), FetchError> {
    let written = members.iter().filter(|member| !matches!(member.kind, MemberKind::Rejected(_)));
    let mut directories: BTreeSet<_> = symlink_targets.iter().map(String::as_str).collect();
    for path in written.map(|member| &member.path).chain(symlink_targets) {
        directories.extend(entry::iter_parent_directories(path));
        if directories.len() + members.len() > hard_limits::MAX_IMPLIED_ENTRIES {
            return Err(HardLimitError::ImpliedEntryCount.into());
        }
    }
    let mut failures = FxHashMap::default();
    for directory in directories {
        if entry::iter_parent_directories(directory).any(|parent| failures.contains_key(parent)) {
            continue;
        }
        if let Err(error) = fs_err::create_dir(root.join(directory)) {
            failures.insert(directory.to_owned(), classify_create_error(error)?);
        }
    }
    for member in members {
        let failure =
            entry::iter_parent_directories(&member.path).find_map(|parent| failures.get(parent));
        if let Some(cause) = failure {
            member.kind = MemberKind::Rejected(cause.clone());
        }
    }
    Ok(())
}

fn write_members(
    reader: &impl ArchiveReader,
    members: &[Member],
    root: &Path,
) -> Result<Unwritten, FetchError> {
    let is_file = |member: &&Member| matches!(member.kind, MemberKind::File { .. });
    let files: Vec<_> = members.iter().filter(is_file).collect();
    let mut unwritten = reader.write_files(&files, root)?;

    let mut written: FxHashSet<_> = files.iter().map(|file| file.path.as_str()).collect();
    for (path, _) in &unwritten {
        written.remove(path.as_str());
    }
    for member in members {
        let cause = match &member.kind {
            MemberKind::HardLink { target, .. } if written.contains(target.as_str()) => {
                write_file(member, fs_err::File::open(root.join(target))?, root)?
            }
            MemberKind::HardLink { .. } => Some(EntryError::HardLink),
            MemberKind::Rejected(cause) => Some(cause.clone()),
            MemberKind::File { .. } | MemberKind::Symlink { .. } => None,
        };
        unwritten.extend(cause.map(|cause| (member.path.clone(), cause)));
    }
    for member in members {
        if let MemberKind::Symlink { target } = &member.kind
            && let Err(error) = platform::symlink_dir(target.as_ref(), &root.join(&member.path))
        {
            // Windows lets few users create symlinks.
            let cause = classify_create_error(error).unwrap_or(EntryError::Symlink);
            unwritten.push((member.path.clone(), cause));
        }
    }
    Ok(unwritten)
}

/// Returns why `member` was not written, if the cause is its own. The hard limits were checked on
/// the declared sizes, so no more than `member.size` bytes are written.
pub fn write_file(
    member: &Member,
    mut content: impl Read,
    root: &Path,
) -> Result<Option<EntryError>, FetchError> {
    let path = root.join(&member.path);
    let mut file = match fs_err::File::create_new(&path) {
        Ok(file) => file,
        Err(error) => return Ok(Some(classify_create_error(error)?)),
    };
    let mut buffer = [0; 16 << 10];
    let mut remaining = member.size;
    loop {
        let count = match content.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => count,
            Err(error) => return Ok(Some(EntryError::Damaged(error.to_string()))),
        };
        if count as u64 > remaining {
            return Ok(Some(EntryError::Understated));
        }
        remaining -= count as u64;
        file.write_all(&buffer[..count])?;
    }
    if let MemberKind::File { is_executable: true }
    | MemberKind::HardLink { is_executable: true, .. } = member.kind
    {
        platform::set_executable(&path, true)?;
    }
    Ok(None)
}

/// Separates an error that an entry's name causes from one of this machine, such as a full disk.
fn classify_create_error(error: io::Error) -> io::Result<EntryError> {
    match error.kind() {
        io::ErrorKind::AlreadyExists => Ok(EntryError::Repeated),
        io::ErrorKind::InvalidFilename => Ok(EntryError::Unportable),
        _ => Err(error),
    }
}

/// The directory that a forge puts around a repository. Its name changes with every release.
fn find_wrapper(members: &[Member], is_from_git: bool) -> Option<&str> {
    let written = members.iter().find(|member| !matches!(member.kind, MemberKind::Rejected(_)))?;
    let top = entry::iter_parent_directories(&written.path).next()?;
    let is_wrapper =
        is_from_git && top.contains('-') || top.ends_with("-main") || top.ends_with("-master");
    (is_wrapper
        && members.iter().all(|member| entry::strip_directory_prefix(&member.path, top).is_some()))
    .then_some(top)
}
