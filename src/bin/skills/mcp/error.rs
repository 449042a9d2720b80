//! The errors of the server, and of a single request.

use std::io;

use rmcp::ErrorData;
use rmcp::service::ServerInitializeError;
use skills::catalog::{ContentError, UnknownSkillError};
use skills::ops::propose::ProposalError;
use skills::ops::{Hint, OpsError};
use skills::util::text::{escape_invisible, format_byte_size, truncate_to_width};

/// The longest name from a request that an error repeats.
const MAX_NAME_COLUMNS: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot start the server")]
    Runtime(#[from] io::Error),
    #[error("the client did not open an MCP session")]
    Handshake(#[source] Box<ServerInitializeError>),
    #[error("the server stopped")]
    Stopped(#[from] tokio::task::JoinError),
}

/// The messages are written for the model, which may retry.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("there is no tool {0:?}")]
    UnknownTool(String),
    #[error("there is no skill named `{}`", truncate_to_width(&.0.name, MAX_NAME_COLUMNS))]
    UnknownSkill(#[from] UnknownSkillError),
    #[error("there is no resource {0:?}")]
    UnknownResource(String),
    #[error("{uri:?} is larger than {}", format_byte_size(*max_bytes))]
    ResourceTooLarge { uri: String, max_bytes: u64 },
    #[error("the cursor is not valid")]
    InvalidCursor,
    #[error("the arguments are not valid: {0}")]
    InvalidArguments(#[from] serde_json::Error),
    #[error("`{0}` is not text")]
    NotText(String),
    #[error("nothing was drafted: {0}")]
    Proposal(OpsError),
    #[error(transparent)]
    Content(#[from] ContentError),
    #[error(transparent)]
    Operation(OpsError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl RequestError {
    /// The escaped message, with a spelling suggestion if there is one.
    pub fn format_message(&self) -> String {
        let message = match self {
            Self::UnknownSkill(UnknownSkillError { suggestion: Some(name), .. })
            | Self::Content(ContentError::Missing { suggestion: Some(name), .. }) => {
                format!("{self}; {}", Hint::DidYouMean(name.clone()))
            }
            _ => self.to_string(),
        };
        escape_invisible(&message).into()
    }

    pub fn into_not_found(self) -> ErrorData {
        ErrorData::resource_not_found(self.format_message(), None)
    }
}

impl From<OpsError> for RequestError {
    fn from(error: OpsError) -> Self {
        if error.downcast_ref::<ProposalError>().is_some() {
            Self::Proposal(error)
        } else {
            Self::Operation(error)
        }
    }
}

impl From<RequestError> for ErrorData {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::Io(_)
            | RequestError::Operation(_)
            | RequestError::Content(ContentError::Unreadable(_)) => {
                Self::internal_error(error.format_message(), None)
            }
            _ => Self::invalid_params(error.format_message(), None),
        }
    }
}
