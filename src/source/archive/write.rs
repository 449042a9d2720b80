//! Writes a zip whose bytes depend on nothing but the skills in it.

use std::io;
use std::io::{Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, PreparedZipFile, System, ZipWriter};

use crate::skill::SkillFiles;
use crate::skill::files::{FileContent, SkillFile};
use crate::util::parallel;

/// Bytes that are compressed together, on every core. A larger file is streamed instead.
const BATCH_BYTES: u64 = 2 << 20;

/// Writes each skill as one top-level directory of the given name, in the order given.
pub fn write_zip<'a, W: Write + Seek>(
    output: W,
    skills: impl IntoIterator<Item = (&'a str, &'a SkillFiles)>,
) -> io::Result<W> {
    let mut zip = ZipWriter::new(output);
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for (directory, files) in skills {
        for file in &files.files {
            if batch_bytes + file.size > BATCH_BYTES {
                write_batch(&mut zip, std::mem::take(&mut batch))?;
                batch_bytes = 0;
            }
            let name = format!("{directory}/{}", file.path);
            match &file.content {
                FileContent::Disk(path) if file.size > BATCH_BYTES => {
                    zip.start_file(name, build_file_options(file))?;
                    io::copy(&mut fs_err::File::open(path)?, &mut zip)?;
                }
                _ => {
                    batch.push((name, file));
                    batch_bytes += file.size;
                }
            }
        }
    }
    write_batch(&mut zip, batch)?;
    Ok(zip.finish()?)
}

fn write_batch<W: Write + Seek>(
    zip: &mut ZipWriter<W>,
    batch: Vec<(String, &SkillFile)>,
) -> io::Result<()> {
    let compressed = parallel::map(batch, |(name, file)| {
        io::Result::Ok(PreparedZipFile::from_data(
            name,
            build_file_options(file),
            &file.read_bytes()?,
        )?)
    });
    compressed.into_iter().try_for_each(|file| Ok(zip.add_prepared_file(file?)?))
}

/// Independent of the clock, the umask and the operating system.
fn build_file_options(file: &SkillFile) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(6))
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(if file.executable { 0o755 } else { 0o644 })
        .large_file(file.size >= zip::ZIP64_BYTES_THR)
}
