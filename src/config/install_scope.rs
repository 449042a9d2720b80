//! The choice that `--global` makes.

/// Whether a command applies to the current project or to all of the user's projects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstallScope {
    Project,
    User,
}
