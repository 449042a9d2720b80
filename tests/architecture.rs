//! Checks the layer order of `docs/architecture.md` against the paths that each source file names.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use walkdir::WalkDir;

/// Lowest first. A module may use only the modules of lower layers.
const LAYERS: [&[&str]; 9] = [
    &["util"],
    &["config"],
    &["skill", "transaction"],
    &["agents"],
    &["catalog", "source"],
    &["audit", "lint", "lockfile", "ranking"],
    &["manifest", "usage"],
    &["install"],
    &["ops"],
];
const FRONT_END_CRATES: [&str; 9] = [
    "anstream",
    "anstyle",
    "anyhow",
    "clap",
    "comfy_table",
    "indicatif",
    "inquire",
    "rmcp",
    "tokio",
];

type ModulePath = Vec<String>;

/// The paths that each module of one crate names, outside comments and unit tests.
struct CrateSources {
    paths_by_module: BTreeMap<ModulePath, Vec<ModulePath>>,
}

impl CrateSources {
    fn read(root: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
        let mut paths_by_module = BTreeMap::new();
        for entry in WalkDir::new(&root) {
            let file = entry.unwrap().into_path();
            let relative_path = file.strip_prefix(&root).unwrap();
            if relative_path.starts_with("bin") || file.extension().is_none_or(|ext| ext != "rs") {
                continue;
            }
            let stem = relative_path.with_extension("");
            let mut module: ModulePath =
                stem.iter().map(|name| name.to_str().unwrap().to_owned()).collect();
            module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
            if module.last().is_none_or(|name| !name.ends_with("tests")) {
                paths_by_module.insert(module, parse_paths(&fs_err::read_to_string(file).unwrap()));
            }
        }
        Self { paths_by_module }
    }

    /// Each pair of a module and a module that defines something that it names.
    fn collect_dependencies(&self) -> BTreeSet<(&ModulePath, ModulePath)> {
        let mut dependencies = BTreeSet::new();
        for (module, paths) in &self.paths_by_module {
            for path in paths {
                dependencies.extend(self.resolve_path(module, path).map(|target| (module, target)));
            }
        }
        dependencies
    }

    /// The module that defines `path` as written in `module`, following re-exports.
    fn resolve_path(&self, module: &ModulePath, path: &[String]) -> Option<ModulePath> {
        let mut current = module.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [&current[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => current.clear(),
                "super" => _ = current.pop(),
                "self" => {}
                _ if self.paths_by_module.contains_key(&child) => current = child,
                _ if index == 0 => return None,
                _ => return Some(self.find_reexport(&current, segment).unwrap_or(current)),
            }
        }
        Some(current)
    }

    /// The descendant of `module` from which it imports `name`.
    fn find_reexport(&self, module: &ModulePath, name: &String) -> Option<ModulePath> {
        let is_from_child = |path: &&ModulePath| {
            let child = [&module[..], &path[..1]].concat();
            path.last() == Some(name) && self.paths_by_module.contains_key(&child)
        };
        self.resolve_path(module, self.paths_by_module.get(module)?.iter().find(is_from_child)?)
    }

    /// A cycle between sibling modules, each counted together with its descendants.
    fn find_cycles(&self) -> BTreeSet<String> {
        let mut edges = BTreeSet::new();
        for (from, to) in self.collect_dependencies() {
            if let Some(depth) = from.iter().zip(&to).position(|(left, right)| left != right) {
                edges.insert((from[..=depth].join("::"), to[..=depth].join("::")));
            }
        }
        // An edge that nothing leads to, or that leads to nothing, is on no cycle.
        loop {
            let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
            let edge_count = edges.len();
            edges.retain(|(from, to)| targets.contains(from) && sources.contains(to));
            if edges.len() == edge_count {
                return edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
            }
        }
    }
}

/// Every `a::b` path in `source`, with the braces of `use` declarations expanded.
fn parse_paths(source: &str) -> Vec<ModulePath> {
    let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code_lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = code_lines.collect::<Vec<_>>().join(" ").replace("::{", "::\u{1}");
    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    for token in code.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_' && c != ':') {
        let (delimiter_offset, delimiter) = token.char_indices().next_back().unwrap();
        let path = format!("{}{}", prefixes.last().unwrap(), &token[..delimiter_offset]);
        if delimiter == '\u{1}' {
            prefixes.push(path);
            continue;
        }
        if delimiter_offset > 0 && path.contains("::") {
            paths.push(path.split("::").map(String::from).collect());
        }
        if delimiter == '}' && prefixes.len() > 1 {
            prefixes.pop();
        }
    }
    paths
}

fn get_layer(module: &str) -> usize {
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer.unwrap_or_else(|| panic!("the module `{module}` is in no layer"))
}

#[test]
fn path_parser_expands_nested_use_declarations() {
    let paths = parse_paths("use crate::{a::{B, c}, d};\n// e::F\nfn g() { h::i(); }");
    let paths: Vec<_> = paths.iter().map(|path| path.join("::")).collect();
    assert_eq!(paths, ["crate::a::B", "crate::a::c", "crate::d", "h::i"]);
}

#[test]
fn cycle_finder_follows_reexports() {
    let modules =
        [("", "pub use a::A; pub use b::B;"), ("a", "use super::B;"), ("b", "use crate::A;")];
    let paths_by_module = modules.map(|(name, source)| {
        (name.split_terminator("::").map(String::from).collect(), parse_paths(source))
    });
    let cycles = CrateSources { paths_by_module: paths_by_module.into() }.find_cycles();
    assert_eq!(Vec::from_iter(cycles), ["a -> b", "b -> a"]);
}

#[test]
fn library_modules_use_only_lower_layers() {
    let mut violations = Vec::new();
    for (module, target) in CrateSources::read("src").collect_dependencies() {
        if let (Some(from), Some(to)) = (module.first(), target.first())
            && from != to
            && get_layer(to) >= get_layer(from)
        {
            violations.push(format!("{} uses {}", module.join("::"), target.join("::")));
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn library_names_no_front_end_crate() {
    for (module, paths) in &CrateSources::read("src").paths_by_module {
        for path in paths {
            let (module, path_text) = (module.join("::"), path.join("::"));
            assert!(!FRONT_END_CRATES.contains(&path[0].as_str()), "{module} uses {path_text}");
        }
    }
}

#[test]
fn modules_have_no_import_cycle() {
    for root in ["src/bin/skills", "src"] {
        let cycles = CrateSources::read(root).find_cycles();
        assert!(cycles.is_empty(), "{root}: {cycles:#?}");
    }
}
