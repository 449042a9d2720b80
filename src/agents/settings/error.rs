//! The reasons why an edit cannot be applied to a JSON settings file.

#[derive(Debug, thiserror::Error)]
pub enum JsonEditError {
    #[error("the file is not strict JSON ({0})")]
    StrictSyntax(serde_json::Error),
    #[error("the file is not JSON ({0})")]
    Syntax(jsonc_parser::errors::ParseError),
    #[error("the top-level value is not a JSON object")]
    RootNotObject,
    #[error("`{0}` is not an object")]
    NotObject(String),
    #[error("`{0}` is not an array")]
    NotArray(String),
    #[error("the edit cannot preserve the file's formatting")]
    Formatting,
}
