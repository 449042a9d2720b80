//! Passes the credentials of a URL to git without putting them in any process's arguments.

use std::process::Command;

use crate::source::Url;

/// Prints the credentials from the environment, which other users cannot read.
const CREDENTIAL_HELPER: &str = r#"!print_credentials() { if [ "$1" = get ]; then printf 'username=%s\npassword=%s\n' "$SKILLS_GIT_USERNAME" "$SKILLS_GIT_PASSWORD"; fi; }; print_credentials"#;
/// Git sends no credentials without a user name, and a server that takes a token ignores the name.
const DEFAULT_USERNAME: &str = "git";

#[derive(Clone, Copy)]
pub enum PasswordSource {
    /// A URL without a password has an empty one, which is how a server receives a bare token.
    Url,
    /// The user's credential helpers, or git's prompt.
    Git,
}

/// Adds the options for the credentials of `url`, if it has any, before the subcommand.
pub fn add_credentials(command: &mut Command, url: &Url, password_source: PasswordSource) {
    let Some(credentials) = url.get_http_credentials() else { return };
    let username = match credentials.username.as_str() {
        "" => DEFAULT_USERNAME,
        username => username,
    };
    command.env("SKILLS_GIT_USERNAME", username);
    // The section limits each setting to one origin.
    let section = format!("credential.{}", credentials.origin);
    match password_source {
        PasswordSource::Url => {
            // The empty value disables the user's helpers, so that they neither replace nor store
            // these credentials.
            for helper in ["", CREDENTIAL_HELPER] {
                command.args(["-c", &format!("{section}.helper={helper}")]);
            }
            command.env("SKILLS_GIT_PASSWORD", credentials.password.unwrap_or_default());
        }
        PasswordSource::Git => {
            command.args(["--config-env", &format!("{section}.username=SKILLS_GIT_USERNAME")]);
        }
    }
}
