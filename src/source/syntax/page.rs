//! Browser URLs of git hosting services, resolved to a repository, a revision and a subpath.

use percent_encoding::percent_decode_str;

use crate::source::spec::{check_revision, is_commit_like};
use crate::source::{Revision, SourceError, SourceLocation, SourceSpec, Url, entry};

/// The source that a page of GitHub, GitLab, Bitbucket, Gitea or Azure DevOps shows.
/// `None` if `url` is not such a page. A query only selects what the page shows, and is not kept.
pub(super) fn parse_page(url: &Url) -> Result<Option<SourceSpec>, SourceError> {
    let segments: Vec<_> = url.path().trim_end_matches('/').split('/').collect();
    if !url.is_forge() && url.path().trim_end_matches('/').ends_with(".git") {
        return Ok(None);
    }
    let find_segment = |marker| segments.iter().position(|segment| *segment == marker);
    let (repository, view) = if let Some(index) = find_segment("-") {
        (segments[..index].join("/"), parse_gitlab_view(&segments[index + 1..])?)
    } else if url.is_web()
        && let Some(index) = find_segment("_git")
    {
        let (repository, view) = segments.split_at(segments.len().min(index + 2));
        (repository.join("/"), parse_azure_view(url, view)?)
    } else if let Some((repository, view)) = split_bitbucket_server_path(&segments) {
        (repository, parse_bitbucket_server_view(url, view)?)
    } else {
        // `tree` may also be an owner or a repository, so a view starts only after those two.
        let last_index = if url.is_web() {
            Some(2)
        } else {
            segments.iter().position(|segment| segment.ends_with(".git"))
        };
        let split = last_index.and_then(|index| segments.split_at_checked(index + 1));
        let Some((repository, view)) = split else { return Ok(None) };
        (repository.join("/"), parse_common_view(url, view)?)
    };
    let Some(View { revision, subpath }) = view else { return Ok(None) };
    let location =
        SourceLocation::Git { url: build_clone_url(url, &repository)?, revision, commit: None };
    SourceSpec::from_location(location).with_subpath(&subpath).map(Some)
}

/// Spelled as `owner/repo` is, so that every form of one repository gives one lock entry.
pub(super) fn build_clone_url(url: &Url, path: &str) -> Result<Url, SourceError> {
    if url.is_forge() {
        url.with_path(&format!("{}.git", path.trim_end_matches(".git")))
    } else {
        url.with_path(path)
    }
}

/// The part of a repository that a page shows.
struct View {
    revision: Revision,
    subpath: String,
}

type ViewResult = Result<Option<View>, SourceError>;

/// GitHub, Gitea and Bitbucket Cloud, whose views follow `/owner/repo`.
fn parse_common_view(url: &Url, view: &[&str]) -> ViewResult {
    let is_github = url.host().contains("github");
    let is_bitbucket = url.host() == "bitbucket.org";
    // On GitLab, further segments may be subgroups.
    let has_flat_owners = url.is_forge() && url.host() != "gitlab.com";
    match view {
        ["tree", rest @ ..] if !rest.is_empty() => build_tree_view(rest),
        ["blob" | "blame", rest @ ..] if is_github => build_tree_view(rest),
        ["commits", rest @ ..] if is_github && !rest.is_empty() => build_tree_view(rest),
        ["src" | "commits" | "blame", "branch" | "tag" | "commit", rest @ ..]
            if !rest.is_empty() =>
        {
            build_tree_view(rest)
        }
        ["src", rest @ ..] if is_bitbucket && !rest.is_empty() => build_tree_view(rest),
        ["branch", name @ ..] if is_bitbucket => build_revision_view(&decode_segments(name)),
        ["releases", "tag", name @ ..] => build_revision_view(&decode_segments(name)),
        ["releases", "latest"] if has_flat_owners => Err(SourceError::PageWithoutRevision),
        ["compare", ..] if has_flat_owners => Err(SourceError::PageWithoutRevision),
        ["pull-requests", _, ..] if is_bitbucket => Err(SourceError::PageWithoutRevision),
        ["commit" | "commits", id] | ["pull" | "pulls", _, "commits", id] if is_commit_like(id) => {
            build_revision_view(id)
        }
        ["pull" | "pulls", number, ..] if number.parse::<u64>().is_ok() => {
            build_revision_view(&format!("refs/pull/{number}/head"))
        }
        ["releases" | "tags" | "branches" | "commits" | "pulls" | "pull-requests"]
        | ["issues" | "discussions" | "wiki" | "actions", ..]
            if has_flat_owners =>
        {
            build_root_view()
        }
        ["src" | "overview"] if is_bitbucket => build_root_view(),
        _ => Ok(None),
    }
}

/// GitLab, whose views follow `/-/`.
fn parse_gitlab_view(view: &[&str]) -> ViewResult {
    match view {
        ["releases", "permalink", "latest"] | ["compare", ..] => {
            Err(SourceError::PageWithoutRevision)
        }
        ["releases", .., "downloads", _] => Ok(None),
        ["tree" | "commits" | "tags" | "releases" | "branches" | "merge_requests"]
        | ["issues" | "wikis" | "pipelines", ..] => build_root_view(),
        ["tree" | "blob" | "blame" | "commits", rest @ ..] => build_tree_view(rest),
        ["commit" | "tags" | "releases", name @ ..] => build_revision_view(&decode_segments(name)),
        ["merge_requests", number, ..] => {
            build_revision_view(&format!("refs/merge-requests/{number}/head"))
        }
        _ => Ok(None),
    }
}

/// Azure DevOps: `?path=/skills/tea&version=GBmain`, with `GT` for a tag and `GC` for a commit.
fn parse_azure_view(url: &Url, view: &[&str]) -> ViewResult {
    let version = url.get_parameter("version");
    let revision = match (view, &version) {
        (["commit", id], _) => Revision::from_name(id)?,
        (["pullrequest", number], _) => Revision::from_name(&format!("refs/pull/{number}/merge"))?,
        (_, Some(version)) => {
            let name = ["GB", "GT", "GC"].iter().find_map(|kind| version.strip_prefix(kind));
            Revision::from_name(name.ok_or(SourceError::PageWithoutRevision)?)?
        }
        ([], None) if !url.has_query() => return Ok(None),
        (_, None) => Revision::Default,
    };
    let path = url.get_parameter("path").unwrap_or_default();
    Ok(Some(View { revision, subpath: strip_markdown_file(path.trim_matches('/')).into() }))
}

/// The clone path and the view of a Bitbucket Data Center page.
fn split_bitbucket_server_path<'a>(segments: &'a [&'a str]) -> Option<(String, &'a [&'a str])> {
    let index = segments.iter().position(|segment| matches!(*segment, "projects" | "users"))?;
    let [kind, owner, "repos", repository, view @ ..] = &segments[index..] else { return None };
    let prefix = segments[..index].join("/");
    let tilde = if *kind == "users" { "~" } else { "" };
    matches!(view, ["browse" | "commits", ..])
        .then(|| (format!("{prefix}/scm/{tilde}{owner}/{repository}.git"), view))
}

fn parse_bitbucket_server_view(url: &Url, view: &[&str]) -> ViewResult {
    if let ["commits", id] = view {
        return build_revision_view(id);
    }
    let revision = match url.get_parameter("at") {
        Some(name) => Revision::from_name(strip_ref_namespace(&name))?,
        None => Revision::Default,
    };
    let path = decode_segments(view.get(1..).unwrap_or_default());
    Ok(Some(View { revision, subpath: strip_markdown_file(&path).into() }))
}

fn build_root_view() -> ViewResult {
    Ok(Some(View { revision: Revision::Default, subpath: String::new() }))
}

fn build_revision_view(name: &str) -> ViewResult {
    Ok(Some(View { revision: Revision::from_name(name)?, subpath: String::new() }))
}

/// `segments` are a ref followed by a path.
fn build_tree_view(segments: &[&str]) -> ViewResult {
    let decoded = decode_segments(segments);
    let directory = strip_markdown_file(strip_ref_namespace(&decoded));
    let normalized = entry::normalize_path(directory)
        .map_err(|cause| SourceError::Subpath(directory.into(), cause))?;
    check_revision(normalized.split('/').next().unwrap_or_default())?;
    Ok(Some(View { revision: Revision::WithPath(normalized), subpath: String::new() }))
}

fn decode_segments(segments: &[&str]) -> String {
    percent_decode_str(&segments.join("/")).decode_utf8_lossy().into_owned()
}

fn strip_ref_namespace(name: &str) -> &str {
    name.strip_prefix("refs/heads/").or_else(|| name.strip_prefix("refs/tags/")).unwrap_or(name)
}

/// The page of a `SKILL.md` or a `README.md` selects its directory.
fn strip_markdown_file(path: &str) -> &str {
    let (directory, file_name) = path.rsplit_once('/').unwrap_or(("", path));
    if file_name.to_ascii_lowercase().ends_with(".md") { directory } else { path }
}
