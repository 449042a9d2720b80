use crate::ops::{ContextError, Diagnostic, ErrorKind, Hint, OpsContext};

impl Diagnostic for ContextError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        match self {
            Self::MultipleAgents => vec![Hint::from_text("run it once for each agent")],
            _ => Vec::new(),
        }
    }
}
