//! The Skills extension (SEP-2640): manifests with digests, and each file as a `skill://` resource.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{
    DIRECTORY_MIME_TYPE, Resource, ResourceContents, Skill, SkillFrontmatter, SkillResource,
    SkillResources,
};
use skills::catalog::CatalogEntry;
use skills::ops::session::{Access, SessionView};
use skills::skill::SKILL_FILE;
use skills::skill::files::SkillFile;
use skills::util::hash::Hash;

use super::error::RequestError;
use super::listing::{MAX_DESCRIPTION_CHARS, format_description};

const SCHEME: &str = "skill://";
const RESERVED_CHARACTERS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// The extension's limits on one skill, up to which every host must accept it.
const MAX_SKILL_BYTES: u64 = 16 << 20;
const MAX_SKILL_FILES: usize = 512;
/// A resource is sent whole, in one message.
const MAX_RESOURCE_BYTES: u64 = MAX_SKILL_BYTES;

/// The URI of a skill's directory. The extension requires it to end in the frontmatter's name.
fn build_root_uri(entry: &CatalogEntry) -> String {
    let mut uri = format!("{SCHEME}{}", encode_segment(&entry.name));
    if let Some(declared_name) = &entry.declared_name
        && *declared_name != entry.name
    {
        uri = format!("{uri}/{}", encode_segment(declared_name));
    }
    uri
}

fn build_file_uri(entry: &CatalogEntry, path: &str) -> String {
    let segments: Vec<_> = path.split('/').map(encode_segment).collect();
    format!("{}/{}", build_root_uri(entry), segments.join("/"))
}

fn encode_segment(segment: &str) -> String {
    utf8_percent_encode(segment, RESERVED_CHARACTERS).to_string()
}

/// The skill that contains `uri`, and the path relative to its directory.
fn resolve_uri<'a>(
    view: &'a SessionView,
    uri: &str,
) -> Result<(&'a CatalogEntry, String), RequestError> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy();
    let name = uri.strip_prefix(SCHEME).and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let entry = view.find_skill(&decode(name), Access::ReadFiles)?;
    match uri.strip_prefix(&build_root_uri(entry)) {
        Some(path) if path.is_empty() || path.starts_with('/') => {
            Ok((entry, decode(path.trim_matches('/')).into()))
        }
        _ => Err(RequestError::UnknownResource(uri.into())),
    }
}

/// `None` for a skill that the extension cannot represent: a standalone file, one over its limits,
/// or one whose frontmatter lacks a valid name and description. The tools still serve those.
pub fn build_manifest(entry: &CatalogEntry) -> Option<Skill> {
    let skill = entry.read_skill().ok()?;
    // The first parse has already bounded the cost of the second.
    if !skill.frontmatter.is_yaml {
        return None;
    }
    let yaml = &skill.text[skill.frontmatter.block.as_ref()?.yaml.clone()];
    let frontmatter: SkillFrontmatter =
        serde_json::from_value(serde_yaml::from_str(yaml).ok()?).ok()?;
    let files = entry.scan_files();
    if files.compute_size() > MAX_SKILL_BYTES
        || files.files.len() > MAX_SKILL_FILES
        || skill.get_description()?.chars().count() > MAX_DESCRIPTION_CHARS
    {
        return None;
    }
    let resources = files.files.iter().map(|file| hash_file(entry, file)).collect::<Option<_>>()?;
    let resources = SkillResources::Files(resources);
    let manifest = Skill::new(build_file_uri(entry, SKILL_FILE), frontmatter, resources);
    manifest.validate().is_ok().then_some(manifest)
}

fn hash_file(entry: &CatalogEntry, file: &SkillFile) -> Option<SkillResource> {
    let hash = String::from(Hash::from_reader(file.open_reader().ok()?).ok()?);
    Some(SkillResource::new(build_file_uri(entry, &file.path), format!("sha256:{hash}"), file.size))
}

pub fn get_manifest(view: &SessionView, uri: &str) -> Result<Skill, RequestError> {
    let (entry, path) = resolve_uri(view, uri)?;
    let manifest = if path == SKILL_FILE { build_manifest(entry) } else { None };
    manifest.ok_or_else(|| RequestError::UnknownResource(uri.into()))
}

/// A skill's `SKILL.md`, for clients that list plain resources.
pub fn describe_resource(entry: &CatalogEntry) -> Option<Resource> {
    entry.get_directory()?;
    let name = entry.declared_name.as_ref().unwrap_or(&entry.name);
    let resource = Resource::new(build_file_uri(entry, SKILL_FILE), name)
        .with_description(format_description(entry.get_served_description()))
        .with_mime_type(get_text_mime_type(SKILL_FILE));
    Some(resource)
}

/// The exact bytes, so that they match the manifest's digest.
pub fn read_resource(view: &SessionView, uri: &str) -> Result<ResourceContents, ErrorData> {
    let file = find_file(view, uri).map_err(RequestError::into_not_found)?;
    if file.size > MAX_RESOURCE_BYTES {
        let max_bytes = MAX_RESOURCE_BYTES;
        return Err(RequestError::ResourceTooLarge { uri: uri.into(), max_bytes }.into());
    }
    let bytes = file.read_bytes().map_err(RequestError::from)?;
    Ok(match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => {
            ResourceContents::text(text, uri).with_mime_type(get_text_mime_type(&file.path))
        }
        _ => ResourceContents::blob(BASE64_STANDARD.encode(&bytes), uri)
            .with_mime_type("application/octet-stream"),
    })
}

fn find_file(view: &SessionView, uri: &str) -> Result<SkillFile, RequestError> {
    let (entry, path) = resolve_uri(view, uri)?;
    Ok(entry.find_file(&path)?)
}

/// The direct children of the directory at `uri`.
pub fn list_directory(view: &SessionView, uri: &str) -> Result<Vec<Resource>, RequestError> {
    let (entry, directory) = resolve_uri(view, uri)?;
    let prefix = if directory.is_empty() { directory } else { directory + "/" };
    let describe_child =
        |name: &str| Resource::new(build_file_uri(entry, &format!("{prefix}{name}")), name);
    let mut children = Vec::new();
    for file in entry.scan_files().files {
        let Some(path) = file.path.strip_prefix(&prefix) else { continue };
        children.push(match path.split_once('/') {
            Some((name, _)) => describe_child(name).with_mime_type(DIRECTORY_MIME_TYPE),
            None => describe_child(path).with_size(file.size),
        });
    }
    if children.is_empty() {
        return Err(RequestError::UnknownResource(uri.into()));
    }
    children.dedup();
    Ok(children)
}

fn get_text_mime_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("md") => "text/markdown",
        Some("json") => "application/json",
        _ => "text/plain",
    }
}
