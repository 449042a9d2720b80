//! The one error type of the operations layer.

use std::error::Error;
use std::{fmt, io};

use super::{Hint, OpsContext};

/// The class of an error, which a front end maps to an exit status or a protocol code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The operation ran, and its result is negative.
    Rejected,
    /// The request, or a file that it depends on, is invalid.
    InvalidInput,
    /// A file changed between planning and applying. Planning again may succeed.
    StalePlan,
    /// A source, a program or a lock is unavailable.
    Unavailable,
    Io,
}

/// An error that an operation can return. There is no other way to attach a kind or a hint.
pub trait Diagnostic: Error + Send + Sync + 'static {
    fn kind(&self) -> ErrorKind;

    /// The next steps for the user.
    fn build_hints(&self, _context: &OpsContext) -> Vec<Hint> {
        Vec::new()
    }
}

impl Diagnostic for io::Error {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Io
    }
}

/// Any [`Diagnostic`]. Each operation defines its own error enum, and `?` converts it.
#[derive(Debug)]
pub struct OpsError(Box<dyn Diagnostic>);

impl OpsError {
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    pub fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        self.0.build_hints(context)
    }

    pub fn downcast_ref<E: Diagnostic>(&self) -> Option<&E> {
        let error: &dyn Error = &*self.0;
        error.downcast_ref()
    }
}

impl<E: Diagnostic> From<E> for OpsError {
    fn from(error: E) -> Self {
        Self(Box::new(error))
    }
}

impl fmt::Display for OpsError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Error for OpsError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source()
    }
}
