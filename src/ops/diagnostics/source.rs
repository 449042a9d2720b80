use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::source::{
    FetchError, GitError, HttpClient, PluginError, SourceError, StatusError, SubmoduleError,
};

const CLONE_HINT: &str = "if you trust the repository, clone it and import the directory";

impl Diagnostic for SourceError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        vec![Hint::from_text(get_spec_hint(self))]
    }
}

impl Diagnostic for FetchError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Source(error) => error.kind(),
            Self::Io(_) => ErrorKind::Io,
            _ if self.is_rejection() => ErrorKind::Rejected,
            _ => ErrorKind::Unavailable,
        }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        get_fetch_hint(self).into_iter().map(Hint::from_text).collect()
    }
}

impl Diagnostic for PluginError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Fetch(error) => error.kind(),
            _ => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        match self {
            Self::Fetch(error) => error.build_hints(context),
            _ => Vec::new(),
        }
    }
}

fn get_spec_hint(error: &SourceError) -> &'static str {
    match error {
        SourceError::Malformed => {
            "write a path as `./name`, and a repository as `owner/repo` or its URL"
        }
        SourceError::Credentials => {
            "in a password write `/` as `%2F`, `?` as `%3F` and `#` as `%23`; in a path write `@` as `%40`"
        }
        SourceError::Transport(_) => {
            "git URLs start with `https://`, `ssh://`, `git@`, `git://` or `file://`"
        }
        SourceError::NotHttps => "download the file, and import it",
        SourceError::Revision(_) | SourceError::Commit(_) => {
            "`git ls-remote URL` lists the refs of a repository"
        }
        SourceError::PageWithoutRevision => {
            "pass the repository's URL, and the revision with `--ref`"
        }
        SourceError::MissingQuery { .. } => {
            "import it again with the full URL and `--replace`; if the query contains no secret, \
             add `--record-query` to write it to the lockfile"
        }
        SourceError::NotGit => "remove `--ref`",
        SourceError::Subpath(..) => "name a directory inside the source, such as `skills/tea`",
    }
}

fn get_fetch_hint(error: &FetchError) -> Option<&'static str> {
    Some(match error {
        FetchError::Source(error) => get_spec_hint(error),
        FetchError::Git(error) => get_git_hint(error),
        FetchError::Status(error) => get_status_hint(error),
        FetchError::Missing(_) => {
            "a source is a directory, an archive, a `SKILL.md`, `owner/repo`, a git URL or an https URL"
        }
        FetchError::NoGit => "install git, or import a zip of the repository",
        FetchError::Unreachable { .. }
        | FetchError::Timeout { .. }
        | FetchError::MalformedRedirect { .. }
        | FetchError::TooManyRedirects { .. } => "check the URL and your network connection",
        FetchError::NoRevision { .. } => {
            "name the branch with `--ref` and the directory with `--path`"
        }
        FetchError::UnknownFragment { .. } => {
            "if it is a heading on the web page, remove the `#` and what follows from the URL"
        }
        FetchError::NoSubpath { .. } => "`--list` without the path shows the skills of the source",
        FetchError::NoSkills(_) => "a skill is a directory with a `SKILL.md` directly inside",
        FetchError::Damaged(_) => "download it again, or unpack it and import the directory",
        FetchError::Entry { .. } => {
            "nothing was written; ask its author for an archive without that entry"
        }
        FetchError::HardLimit(_) => "if you trust it, unpack or clone it and import the directory",
        FetchError::Private { .. } => {
            "pass `--allow-private` if this is a server on your own network"
        }
        FetchError::Io(_) | FetchError::UnknownFormat(_) | FetchError::InsecureRedirect(_) => {
            return None;
        }
    })
}

fn get_git_hint(error: &GitError) -> &'static str {
    match error {
        GitError::Failed { .. } => "check the URL, your network connection and your access",
        GitError::Timeout { .. } => "check that git and ssh can connect without a prompt",
        GitError::Submodule(failure) => match &*failure.cause {
            SubmoduleError::Fetch(error) => get_fetch_hint(error).unwrap_or(CLONE_HINT),
            _ => CLONE_HINT,
        },
        GitError::NotSmartHttp { .. }
        | GitError::TransferLimit { .. }
        | GitError::UnreadableBlob { .. } => CLONE_HINT,
    }
}

fn get_status_hint(error: &StatusError) -> &'static str {
    match error.status.as_u16() {
        401 if error.client == HttpClient::Git => {
            "check the URL; for a private repository, set up a git credential helper or use ssh"
        }
        401 => "add `user:token@` to the URL, or download the file and import it",
        403 if error.retry_after.is_some() => "try again later",
        403 => "check that your credentials have read access and have not expired",
        404 | 410 => "check the URL; some servers also return this status for a private resource",
        407 => "check the credentials in your proxy settings",
        429 | 500.. => "try again later",
        _ => "check the URL",
    }
}
