//! Skills that grow in one dimension. Linting time should be linear in each.

use std::io;
use std::path::Path;

use crate::cases::{Case, split_arguments};
use crate::workspace::SKILLS_DIRECTORY;

pub const SIZES: [u32; 2] = [500, 5_000];

pub fn build_cases() -> Vec<Case> {
    let build_case = |name, skill: &str, flags: &str| Case {
        name,
        args: split_arguments(&format!(
            "validate {SKILLS_DIRECTORY}/{skill} --format concise{flags}"
        )),
        ..Case::default()
    };
    vec![
        build_case("validate: files with broken links", "files", ""),
        build_case("validate: files, pedantic", "files", " --pedantic"),
        build_case("validate: links in one file", "links", ""),
        build_case("validate: links in one line", "one-line", ""),
        build_case("validate: anchors", "anchors", ""),
        build_case("validate: script mentions", "mentions", ""),
        build_case("validate: suppressions", "suppressions", ""),
        Case {
            setup: split_arguments("validate --write-baseline baseline.json"),
            ..build_case("validate: baseline", "links", " --baseline baseline.json")
        },
    ]
}

/// One skill for each dimension, named after it, with `count` items.
pub fn write_skills(directory: &Path, count: u32) -> io::Result<()> {
    let repeat_numbered = |template: &str| -> String {
        (0..count).map(|index| template.replace('@', &index.to_string())).collect()
    };
    let bodies = [
        ("files", String::new()),
        ("links", repeat_numbered("[a](missing@.md)\n\n")),
        ("one-line", repeat_numbered("語 [a](missing@.md) ")),
        ("anchors", repeat_numbered("# Heading @\n\n[a](#missing-@)\n\n")),
        ("mentions", repeat_numbered("Run `scripts/missing@.sh` now.\n\n")),
        ("suppressions", repeat_numbered("<!-- skills: ignore[broken-link] -->\n[a](@.md)\n\n")),
    ];
    for (name, body) in bodies {
        fs_err::create_dir_all(directory.join(name))?;
        let text = format!("---\nname: {name}\ndescription: Grows.\n---\n{body}");
        fs_err::write(directory.join(name).join("SKILL.md"), text)?;
    }
    for index in 0..count {
        let path = directory.join(format!("files/page{index}.md"));
        fs_err::write(path, format!("[a](gone{index}.md)\n"))?;
    }
    Ok(())
}
