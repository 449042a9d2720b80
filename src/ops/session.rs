//! The skills that a long-running client, such as an MCP client, may access.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::lookup::{self, Invoker};
use super::{OpsContext, OpsError, SilentReporter};
use crate::catalog::{
    Catalog, CatalogEntry, CatalogOptions, SearchExtent, Status, UnknownSkillError,
};
use crate::skill::files;

#[derive(Clone, Copy, Debug)]
pub enum Access {
    InvokeAsModel,
    InvokeAsUser,
    /// Read the files of a skill that the model may invoke, or that the user has invoked.
    ReadFiles,
}

pub struct Session {
    context: OpsContext,
    /// The Markdown files of the skills that the user has invoked.
    invoked_files: Mutex<BTreeSet<PathBuf>>,
}

/// The state of the disk at the time of one request.
pub struct SessionView<'a> {
    pub context: OpsContext,
    pub catalog: Catalog,
    session: &'a Session,
}

impl Session {
    /// Fails if the config is invalid or several agents are selected, as every request would.
    pub fn new(context: &OpsContext) -> Result<Self, OpsError> {
        context.load_config()?;
        context.get_single_agent()?;
        let mut context = context.clone();
        // Every request would repeat the same warnings.
        context.reporter = Arc::new(SilentReporter);
        Ok(Self { context, invoked_files: Mutex::default() })
    }

    /// A context in which no file, including `skills.toml`, is cached from an earlier request.
    pub fn reload_context(&self) -> Result<OpsContext, OpsError> {
        files::clear_caches();
        Ok(self.context.with_working_directory(Path::new("."))?)
    }

    pub fn load_view(&self) -> Result<SessionView<'_>, OpsError> {
        let context = self.reload_context()?;
        // A client does not report the files that it opens.
        let options = CatalogOptions {
            ignores_path_patterns: true,
            ..context.build_catalog_options(SearchExtent::Loaded)
        };
        let catalog = context.load_catalog(context.get_single_agent()?, &options);
        Ok(SessionView { context, catalog, session: self })
    }

    /// Grants [`Access::ReadFiles`] to `entry` for the rest of the session.
    pub fn record_invocation(&self, entry: &CatalogEntry) {
        self.lock_invoked_files().extend(entry.get_path().map(PathBuf::from));
    }

    fn is_accessible(&self, entry: &CatalogEntry, access: Access) -> bool {
        match access {
            Access::InvokeAsUser => lookup::is_invocable_by(entry, Invoker::User),
            Access::ReadFiles if entry.status == Status::Manual => {
                entry.get_path().is_some_and(|path| self.lock_invoked_files().contains(path))
            }
            Access::InvokeAsModel | Access::ReadFiles => {
                lookup::is_invocable_by(entry, Invoker::Model)
            }
        }
    }

    fn lock_invoked_files(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.invoked_files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SessionView<'_> {
    pub fn iter_skills(&self, access: Access) -> impl Iterator<Item = &CatalogEntry> + Clone {
        self.catalog.entries.iter().filter(move |entry| self.session.is_accessible(entry, access))
    }

    /// A skill without `access` is unknown, and is not suggested either.
    pub fn find_skill(
        &self,
        name: &str,
        access: Access,
    ) -> Result<&CatalogEntry, UnknownSkillError> {
        lookup::find_among(self.iter_skills(access), name)
    }
}
