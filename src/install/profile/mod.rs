//! Profiles: one person's selection of skills for one checkout, through the agents' own settings.

mod agent_plan;
mod selection;
mod state;

pub use agent_plan::{
    AgentProfilePlan, Limitation, build_checkout_edit, is_tracked, plan_agent_profile,
};
pub use selection::{ProfilePatterns, ProfileSelection, SelectionError};
pub use state::{ProfileState, ProfileStateError};
