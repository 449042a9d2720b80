//! Skills of about the size and shape of public ones, the same on every run.

use std::fmt::Write;
use std::io;
use std::path::Path;

/// What the cases ask `match`, `hook` and the server for.
pub const REQUEST: &str = "Our deploy keeps failing after the database migration. Review the \
    pipeline config and write a rollback plan for the payment service.";

/// The most common words. Generated ones follow them in the vocabulary.
const COMMON_WORDS: &str = "the and to of a in for with is that on each when or it not before file test \
    code review plan config service data write check error request user build report deploy \
    database pipeline migration payment rollback failing release schema query cache token design";
const SYLLABLES: [&str; 20] = [
    "ba", "con", "de", "fi", "gra", "hu", "in", "ka", "lo", "mi", "nor", "pa", "qui", "re", "ser",
    "tu", "ve", "wo", "ply", "ting",
];
const VOCABULARY_SIZE: f64 = 30_000.0;
/// An author writes trigger cases for a few skills, however many are installed.
const SKILLS_WITH_EVALS: u32 = 10;

/// Prose whose word frequencies follow Zipf's law, as those of real text do.
struct TextGenerator {
    state: u64,
    common: Vec<&'static str>,
}

impl TextGenerator {
    /// From 0 up to 1, by a linear congruential generator.
    fn next_fraction(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn generate_words(&mut self, count: usize) -> String {
        let mut text = String::new();
        for _ in 0..count {
            let mut rank = VOCABULARY_SIZE.powf(self.next_fraction()) as usize - 1;
            if let Some(word) = self.common.get(rank) {
                text.push_str(word);
                rank = 0;
            }
            while rank > 0 {
                text.push_str(SYLLABLES[rank % SYLLABLES.len()]);
                rank /= SYLLABLES.len();
            }
            text.push(' ');
        }
        text.trim_end().into()
    }

    /// About 900 bytes a section.
    fn generate_sections(&mut self, count: usize) -> String {
        let mut text = String::new();
        for _ in 0..count {
            let [heading, first, second, item, code] =
                [3, 45, 40, 25, 8].map(|count| self.generate_words(count));
            let _ = write!(
                text,
                "\n## {heading}\n\n{first}. {second}.\n\n- **{heading}**: {item}\n- `{code}`\n\n```sh\necho {code}\n```\n"
            );
        }
        text
    }
}

pub fn write_skills(directory: &Path, count: u32) -> io::Result<()> {
    let mut generator = TextGenerator { state: 1, common: COMMON_WORDS.split(' ').collect() };
    for index in 0..count {
        let name = format!("task-{index:05}");
        let write_file =
            |path: &str, text: String| write_file(&directory.join(&name).join(path), &text);
        // A list breaks the default rule, which gives `--fix` some work.
        let tools = if index % 10 == 9 { "[Read, Grep]" } else { "Read, Grep" };
        let [what, when, quote] = [22, 14, 3].map(|count| generator.generate_words(count));
        let section_count = 4 + (generator.next_fraction() * 11.0) as usize;
        let mut text = format!(
            "---\nname: {name}\ndescription: Handles {what}. Use when {when}, or asked to \"{quote}\".\n\
             allowed-tools: {tools}\n---\n\n# {name}\n{}",
            generator.generate_sections(section_count)
        );
        if index % 2 == 0 {
            text.push_str(
                "\nRead [the guide](references/guide.md), then run `scripts/check.py`.\n",
            );
            write_file(
                "references/guide.md",
                format!("# Guide\n{}", generator.generate_sections(10)),
            )?;
            write_file("scripts/check.py", format!("print({:?})\n", generator.generate_words(60)))?;
        }
        if index < SKILLS_WITH_EVALS {
            let cases = serde_json::json!([
                {"query": format!("/{name} {when}"), "should_trigger": true},
                {"query": "what is the weather like", "should_trigger": false},
            ]);
            write_file("evals/trigger.json", cases.to_string())?;
        }
        write_file("SKILL.md", text)?;
    }
    Ok(())
}

/// Source files, twenty to a directory, three levels down.
pub fn write_other_files(root: &Path, count: u32) -> io::Result<()> {
    (0..count).try_for_each(|index| {
        write_file(
            &root.join(format!("packages/p{}/m{}/f{index}.rs", index / 1000, index / 20)),
            "",
        )
    })
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    fs_err::create_dir_all(skills::util::paths::get_parent(path))?;
    fs_err::write(path, text)
}
