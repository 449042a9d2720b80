//! The `policy` in a skill's `agents/openai.yaml`.

use std::path::Path;

use crate::agents::parsing::parse_map;
use crate::skill::yaml::Node;
use crate::util::text::read_text;

const CODEX_PRODUCTS: [&str; 2] = ["codex", "CODEX"];
const OTHER_PRODUCTS: [&str; 4] = ["chatgpt", "CHATGPT", "atlas", "ATLAS"];

#[derive(Default)]
pub struct Policy {
    pub forbids_implicit_invocation: bool,
    pub excludes_codex: bool,
}

/// `None` if the file is missing, or if one invalid value makes Codex ignore all of it.
pub fn read_policy(skill_directory: &Path) -> Option<Policy> {
    let (source, _) = read_text(&skill_directory.join("agents/openai.yaml")).ok()??;
    let root = parse_map(&source)?;
    for key in ["interface", "dependencies"] {
        if get_value(&root, key).is_some_and(|section| !section.is_map()) {
            return None;
        }
    }
    let section = root.get("policy")?;
    let mut policy = Policy::default();
    if let Some(flag) = get_value(section, "allow_implicit_invocation") {
        policy.forbids_implicit_invocation = !flag.as_bool()?;
    }
    if let Some(products) = get_value(section, "products") {
        let products = products.is_list().then(|| products.as_items())?;
        policy.excludes_codex = !products.is_empty();
        for product in products {
            let product = product.as_str()?;
            if CODEX_PRODUCTS.contains(&product) {
                policy.excludes_codex = false;
            } else if !OTHER_PRODUCTS.contains(&product) {
                return None;
            }
        }
    }
    Some(policy)
}

fn get_value<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    map.get(key).filter(|node| !node.is_null())
}
