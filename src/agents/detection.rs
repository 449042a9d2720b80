//! Whether an agent is installed, and at which version. No agent is ever run.

use std::fmt;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;

use super::agent_spec::{AgentSpec, Executable, Markers};
use crate::config::Environment;
use crate::util::{paths, text};

/// Replaces `PATH` in the search for agents' executables.
const SEARCH_PATH_VARIABLE: &str = "SKILLS_AGENT_PATH";

/// An installed release that is newer than the one on which the agent was observed.
#[derive(Debug)]
pub struct NewerVersion {
    agent: &'static str,
    pub installed: Version,
    verified: Version,
}

impl fmt::Display for NewerVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { agent, installed, verified } = self;
        write!(
            formatter,
            "{agent} {installed} is installed, which is newer than the verified {verified}, \
            so its behaviour may differ"
        )
    }
}

impl AgentSpec {
    /// Whether the agent has been used on this machine or in this project, or is on `PATH`.
    pub fn is_detected(&self, environment: &Environment) -> bool {
        let Markers { user, project } = self.markers;
        user.iter().any(|marker| marker.resolve_path(environment).exists())
            || project.iter().any(|marker| environment.find_project_root().join(marker).exists())
            || self.find_installed_version(environment).is_some()
    }

    /// The version of the executable on `PATH`, from its package's metadata or its install path.
    pub fn find_installed_version(&self, environment: &Environment) -> Option<Version> {
        let executable = self.executable?;
        let path = executable.find_path(environment)?;
        executable
            .read_npm_version(&path)
            .or_else(|| executable.read_prefix_version(&path))
            .or_else(|| self.parse_path_version(executable, &path))
    }

    pub fn find_newer_version(&self, environment: &Environment) -> Option<NewerVersion> {
        let verified = parse_release(self.get_verified_version()?)?;
        let installed = self.find_installed_version(environment)?;
        (installed > verified).then_some(NewerVersion {
            agent: self.display_name(),
            installed,
            verified,
        })
    }

    /// From `claude/versions/2.1.0` or `Cellar/gemini-cli/0.7.0/bin`. The directory before the
    /// version must name the agent, or the version of a runtime such as Node.js would match.
    fn parse_path_version(&self, executable: Executable, path: &Path) -> Option<Version> {
        let mut names: Vec<_> = path.iter().filter_map(|name| name.to_str()).collect();
        names.retain(|name| *name != "versions");
        names.array_windows().find_map(|[name, version]| {
            let is_agent_name =
                [self.id(), executable.name].contains(name) || self.aliases().contains(name);
            parse_release(version).filter(|_| is_agent_name)
        })
    }
}

#[derive(Deserialize)]
struct PackageManifest {
    name: String,
    version: String,
}

impl Executable {
    /// The first match on the search path, with symlinks resolved.
    fn find_path(self, environment: &Environment) -> Option<PathBuf> {
        let search_path = environment
            .get_variable(SEARCH_PATH_VARIABLE)
            .or_else(|| environment.get_variable("PATH"))?;
        let directories = std::env::split_paths(search_path).filter(|path| path.is_absolute());
        let mut candidates = directories.map(|directory| directory.join(self.name));
        candidates.find(|path| path.is_file())?.canonicalize().ok()
    }

    /// From the package that contains `path`, or from the one beside it, where npm writes a shim.
    fn read_npm_version(self, path: &Path) -> Option<Version> {
        let sibling = path.with_file_name("node_modules").join(self.package);
        // A native executable is in a package such as `@openai/codex-linux-x64`.
        let product = self.package.trim_end_matches("-ai");
        path.ancestors().skip(1).chain([&*sibling]).find_map(|directory| {
            let (source, _) = text::read_text(&directory.join("package.json")).ok()??;
            let manifest: PackageManifest = serde_json::from_str(&source).ok()?;
            let suffix = manifest.name.strip_prefix(product)?;
            let is_platform_package =
                ["-linux-", "-darwin-", "-win"].iter().any(|platform| suffix.starts_with(platform));
            parse_release(&manifest.version)
                .filter(|_| manifest.name == self.package || is_platform_package)
        })
    }

    /// From the records of the Python or conda environment whose `bin` contains `path`.
    fn read_prefix_version(self, path: &Path) -> Option<Version> {
        let prefix = path.parent()?.parent()?;
        let mut directories = vec![prefix.join("conda-meta")];
        for library in list_directory(&prefix.join("lib")) {
            if paths::get_file_name(&library).starts_with("python") {
                directories.push(library.join("site-packages"));
            }
        }
        let record_prefix = format!("{}-", self.package.rsplit('/').next()?);
        let parse_record = |record: PathBuf| {
            let name = paths::get_file_name(&record);
            let stem = name.strip_suffix(".dist-info").or_else(|| name.strip_suffix(".json"))?;
            parse_release(stem.strip_prefix(&record_prefix)?)
        };
        directories.iter().flat_map(|path| list_directory(path)).filter_map(parse_record).max()
    }
}

fn list_directory(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The three leading numbers of `text`. A suffix names a platform or a build, not another release.
fn parse_release(text: &str) -> Option<Version> {
    let release = text.trim_start_matches('v').split(['-', '+', '_']).next()?;
    Version::parse(release).ok()
}
