//! The lower bound for any tool: reading the files in parallel, without parsing them.

use rayon::prelude::*;
use walkdir::WalkDir;

use crate::workspace::SKILLS_DIRECTORY;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FloorKind {
    SkillMd,
    EveryFile,
}

pub fn read_files(kind: FloorKind) -> anyhow::Result<()> {
    let directories: Vec<_> =
        std::fs::read_dir(SKILLS_DIRECTORY)?.flatten().map(|entry| entry.path()).collect();
    let read_file = |file: &std::path::Path| std::fs::read(file).map_or(0, |bytes| bytes.len());
    let read_directory = |directory: &std::path::PathBuf| match kind {
        FloorKind::SkillMd => read_file(&directory.join("SKILL.md")),
        FloorKind::EveryFile => {
            let entries = WalkDir::new(directory).into_iter().flatten();
            entries
                .filter(|entry| entry.file_type().is_file())
                .map(|file| read_file(file.path()))
                .sum()
        }
    };
    println!("{} bytes", directories.par_iter().map(read_directory).sum::<usize>());
    Ok(())
}
