//! The packs of a `catalog.yaml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::{Pack, compute_subpath};
use crate::skill::yaml;
use crate::source::SourceSkill;
use crate::util::text;

#[derive(Deserialize)]
struct CatalogFile {
    catalog: Catalog,
}

#[derive(Deserialize)]
struct Catalog {
    core: Option<CatalogPack>,
    #[serde(default)]
    optional_packs: BTreeMap<String, CatalogPack>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CatalogPack {
    description: Option<String>,
    depends_on: Vec<String>,
    skills: Vec<CatalogSkill>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CatalogSkill {
    name: String,
    path: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the file is not valid YAML, or is too complex")]
    Syntax,
    #[error(transparent)]
    Schema(#[from] serde_yaml::Error),
}

pub fn read_packs(
    root: &Path,
    file: &Path,
    skills: &[SourceSkill],
) -> Result<Vec<Pack>, CatalogError> {
    let (source, _) = text::read_text(file)?.unwrap_or_default();
    // Many tools have a file of this name, with another format.
    if !source.lines().any(|line| line.starts_with("catalog:")) || !source.contains("skills:") {
        return Ok(Vec::new());
    }
    // Only our own parser bounds aliases and nesting, so it goes first.
    yaml::parse(&source, 0..source.len()).map_err(|_| CatalogError::Syntax)?;
    let CatalogFile { catalog } = serde_yaml::from_str(&source)?;
    let find_subpath = |member: &CatalogSkill| {
        let path =
            member.path.as_ref().and_then(|path| compute_subpath(root, &file.with_file_name(path)));
        let by_path = skills.iter().find(|skill| Some(&skill.subpath) == path.as_ref());
        let skill = by_path.or_else(|| skills.iter().find(|skill| skill.name == member.name));
        skill.map(|skill| skill.subpath.clone())
    };
    let groups = catalog.core.map(|core| ("core".into(), core)).into_iter();
    let build_pack = |(name, CatalogPack { description, depends_on, skills })| Pack {
        name,
        description,
        depends_on,
        subpaths: skills.iter().filter_map(find_subpath).collect(),
        remote: None,
    };
    Ok(groups.chain(catalog.optional_packs).map(build_pack).collect())
}
