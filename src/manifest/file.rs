//! Locates and reads a manifest. An invalid entry does not hide the others.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::de::{DeTable, ValueDeserializer};

use super::error::{EntryProblem, InvalidEntry, ManifestError};
use super::merge;
use super::request::{self, RequestParser, RequestedSkill};
use crate::agents::{AgentSpec, DEFAULT_AGENT, find_agent};
use crate::config::{Config, ConfigError, Environment, InstallScope, ManifestEntry};
use crate::source::{SourceError, SourceSpec};
use crate::util::text::{self, LineTable};
use crate::util::{fs, paths};

pub struct Manifest {
    /// The file may not exist yet.
    pub path: PathBuf,
    /// The project's root, or the home directory.
    pub root: PathBuf,
    pub scope: InstallScope,
    /// The text on disk; `None` if the file does not exist.
    pub original_text: Option<String>,
    /// The text that was parsed. It differs from `original_text` if a conflict was resolved.
    pub text: String,
    pub config: Config,
    /// The agents of an entry that names none. Never empty.
    pub default_agents: Vec<&'static AgentSpec>,
    /// By the skill's name.
    pub skills: BTreeMap<String, Vec<RequestedSkill>>,
    pub invalid_entries: Vec<InvalidEntry>,
    /// False if the file is missing or has only other settings, and so says nothing about skills.
    pub declares_skills: bool,
    /// The environment in which a relative `source` is resolved.
    environment: Environment,
}

/// The skills directories in the home directory are personal, with or without `--global`.
pub fn get_manifest_scope(environment: &Environment, scope: InstallScope) -> InstallScope {
    if environment.is_home(environment.find_project_root()) { InstallScope::User } else { scope }
}

impl Manifest {
    /// A missing file is an empty manifest.
    pub fn open(environment: &Environment, scope: InstallScope) -> Result<Self, ManifestError> {
        let mut manifest = Self::read_text(environment, scope)?;
        manifest.parse_text(environment)?;
        Ok(manifest)
    }

    /// As [`Self::open`], but resolves a merge conflict between changes to different entries.
    pub fn open_merged(
        environment: &Environment,
        scope: InstallScope,
    ) -> Result<Self, ManifestError> {
        let mut manifest = Self::read_text(environment, scope)?;
        if text::find_conflict_line(&manifest.text).is_some()
            && let Some(merged) = merge::resolve_conflict(&manifest.path, &manifest.text)
        {
            manifest.text = merged;
        }
        manifest.parse_text(environment)?;
        Ok(manifest)
    }

    fn read_text(environment: &Environment, scope: InstallScope) -> Result<Self, ManifestError> {
        let scope = get_manifest_scope(environment, scope);
        let mut source_environment = environment.clone();
        let (root, path) = match scope {
            InstallScope::Project => {
                let root = environment.find_project_root();
                let path = Config::locate(root)?;
                if !request::is_writable_project_path(root, &fs::resolve_write_target(&path)) {
                    return Err(ManifestError::OutsideProject(path));
                }
                source_environment.cwd = root.into();
                (root.to_path_buf(), path)
            }
            InstallScope::User => {
                let path = Config::locate_personal(environment);
                source_environment.cwd = paths::get_parent(&path).into();
                (environment.home.clone(), path)
            }
        };
        let original_text = text::read_text(&path)?.map(|(text, _)| text);
        Ok(Self {
            text: original_text.clone().unwrap_or_default(),
            original_text,
            path,
            root,
            scope,
            config: Config::default(),
            default_agents: vec![DEFAULT_AGENT],
            skills: BTreeMap::new(),
            invalid_entries: Vec::new(),
            declares_skills: false,
            environment: source_environment,
        })
    }

    fn parse_text(&mut self, environment: &Environment) -> Result<(), ManifestError> {
        self.config = Config::parse(&self.text, &self.path, &self.root)?;
        let mut document = DeTable::parse(&self.text)
            .map_err(|error| ConfigError::Invalid {
                path: self.path.clone(),
                source: error.into(),
            })?
            .into_inner();
        let lines = LineTable::new(&self.text);
        let build_setting_error = |offset, problem| ManifestError::Setting {
            path: self.path.clone(),
            line: lines.get_line_number(offset),
            problem: Box::new(problem),
        };
        self.declares_skills = self.original_text.is_some()
            && (document.is_empty()
                || ["skills", "agents"].iter().any(|key| document.contains_key(*key)));
        if let Some((ids, value)) = self.config.agent_ids.as_ref().zip(document.get("agents")) {
            self.default_agents = request::find_agents(ids)
                .map_err(|problem| build_setting_error(value.span().start, problem))?;
        }
        let Some(skills) = document.remove("skills") else { return Ok(()) };
        let Some(table) = skills.get_ref().as_table() else {
            return Err(build_setting_error(skills.span().start, EntryProblem::NotTable));
        };

        let parser = RequestParser {
            environment: &self.environment,
            root: &self.root,
            scope: self.scope,
            default_agents: &self.default_agents,
        };
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in entries {
            let (key_offset, key) = (key.span().start, key.get_ref().as_ref());
            let others = self.skills.get(request::get_skill_name(key));
            let result = match ManifestEntry::deserialize(ValueDeserializer::from(value.clone())) {
                Err(error) => {
                    Err((error.span().map(|span| span.start), EntryProblem::Toml(error.into())))
                }
                Ok(entry) => parser
                    .parse_entry(key, lines.get_line_number(key_offset), entry, others)
                    .map_err(|(field, problem)| {
                        (value.get_ref().get(field).map(|field| field.span().start), problem)
                    }),
            };
            match result {
                Ok(skill) => self.skills.entry(skill.name.to_string()).or_default().push(skill),
                Err((offset, problem)) => self.invalid_entries.push(InvalidEntry {
                    display_path: environment.format_path(&self.path),
                    line: lines.get_line_number(offset.unwrap_or(key_offset)),
                    key: key.into(),
                    problem,
                }),
            }
        }
        Ok(())
    }

    pub fn iter_named(&self, name: &str) -> impl Iterator<Item = &RequestedSkill> + use<'_> {
        self.skills.get(name).into_iter().flatten()
    }

    pub fn find_invalid_entry(&self, name: &str) -> Option<&InvalidEntry> {
        self.invalid_entries.iter().find(|entry| entry.get_skill_name() == name)
    }

    /// The source that `entry` would request in this manifest.
    pub fn parse_source(&self, entry: &ManifestEntry) -> Result<Option<SourceSpec>, SourceError> {
        request::parse_source(&self.environment, entry)
    }

    /// Whether this manifest lists the skills whose agent directories are in `base`. Another
    /// repository has its own manifest, as may a subdirectory of a project without git.
    pub fn covers_base(&self, base: &Path) -> bool {
        let environment = &self.environment;
        match &environment.repository {
            _ if self.scope == InstallScope::User => base == self.root || environment.is_home(base),
            Some(repository) => environment.find_repository_root(base) == Some(repository),
            None => {
                let mut nested = base.ancestors().take_while(|directory| *directory != self.root);
                base.starts_with(&self.root)
                    && nested
                        .all(|directory| Config::locate(directory).is_ok_and(|path| !path.exists()))
            }
        }
    }

    /// The `source` for a local `path`. It is relative within the project, or if `is_relative`.
    pub fn format_local_source(&self, path: &Path, is_relative: bool) -> String {
        let is_project = self.scope == InstallScope::Project;
        if is_project && let Ok(relative_path) = path.strip_prefix(&self.root) {
            format!("./{}", paths::to_slash_string(relative_path))
        } else if is_project && is_relative {
            paths::to_slash_string(&paths::make_relative(path, &self.root))
        } else if let Ok(relative_path) = path.strip_prefix(&self.environment.home) {
            format!("~/{}", paths::to_slash_string(relative_path))
        } else {
            paths::to_slash_string(path)
        }
    }

    /// The ids of the agents of `entry` that this release does not know.
    pub fn iter_unknown_agent_ids<'a>(
        &'a self,
        entry: &'a ManifestEntry,
    ) -> impl Iterator<Item = &'a String> {
        let ids = entry.agents.as_ref().or(self.config.agent_ids.as_ref());
        ids.into_iter().flatten().filter(|id| find_agent(id).is_none())
    }
}

impl InvalidEntry {
    pub fn get_skill_name(&self) -> &str {
        request::get_skill_name(&self.key)
    }
}
