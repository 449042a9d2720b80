//! Detects changes to the served skills, which the server announces to its client.

use std::sync::Arc;
use std::time::Duration;

use skills::ops::session::{Access, Session};

/// Polling also covers the skills directories and settings files that do not exist yet.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// The name and description of each skill that the model or the user may invoke.
type ListedSkills = [Vec<(String, String)>; 2];

pub struct ChangeDetector {
    session: Arc<Session>,
    /// `None` while the config is invalid.
    listed_skills: Option<ListedSkills>,
}

impl ChangeDetector {
    pub fn new(session: Arc<Session>) -> Self {
        Self { listed_skills: load_listed_skills(&session), session }
    }

    /// Returns once the skills differ from those at the previous return, or at construction.
    pub async fn wait_for_change(&mut self) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let listed_skills = load_listed_skills(&self.session);
            if listed_skills != self.listed_skills {
                self.listed_skills = listed_skills;
                return;
            }
        }
    }
}

fn load_listed_skills(session: &Session) -> Option<ListedSkills> {
    let view = session.load_view().ok()?;
    Some([Access::InvokeAsModel, Access::InvokeAsUser].map(|access| {
        let entries = view.iter_skills(access);
        entries.map(|entry| (entry.name.clone(), entry.get_served_description().into())).collect()
    }))
}
