//! The tools: their descriptions, their arguments and the operations that they call.

use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, from_value};
use skills::ops::propose::{self, ProposeOptions, ProposedFile};
use skills::ops::rank::{self, RankOptions, TaskOptions};
use skills::ops::session::{Access, Session};
use skills::ops::show;

use super::error::RequestError;
use super::{listing, render};

const LOAD_TOOL: &str = "load_skill";
const READ_TOOL: &str = "read_skill_file";
const SEARCH_TOOL: &str = "search_skills";
const PROPOSE_TOOL: &str = "propose_skill";

const MAX_SEARCH_RESULTS: usize = 25;

#[derive(Clone, Copy)]
pub struct ToolOptions {
    /// The maximum length of the skill listing, in characters.
    pub listing_budget: usize,
    pub allows_proposals: bool,
}

#[derive(Deserialize, JsonSchema)]
struct LoadArguments {
    /// The skill's name, as listed.
    #[serde(alias = "skill")]
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct ReadArguments {
    /// The skill's name.
    #[serde(alias = "skill")]
    name: String,
    /// The file, relative to the skill's directory, such as `references/api.md`.
    path: String,
    /// The byte offset to continue from, if an earlier response was truncated.
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
struct SearchArguments {
    /// The task in plain words, most important first.
    query: String,
    /// How many skills to return: 5 by default, 25 at most.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct ProposeArguments {
    /// The skill's name: lower-case letters, digits and hyphens. An existing one means a change.
    name: String,
    /// A new skill needs `SKILL.md`, with `name` and `description` in its YAML frontmatter. A
    /// change needs only the files that differ.
    files: Vec<FileArgument>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct FileArgument {
    /// Relative to the skill's directory, such as `SKILL.md` or `references/api.md`.
    path: String,
    /// The whole text.
    content: String,
}

pub fn list_tools(session: &Session, options: ToolOptions) -> Result<Vec<Tool>, RequestError> {
    let load_description = format!(
        "Load a skill: instructions for one kind of task, with a list of the skill's files. Call \
         it before starting a task that a skill fits. If none below does, try {SEARCH_TOOL}.\n\n{}",
        listing::format_listing(&session.load_view()?, options.listing_budget)
    );
    let read_description =
        "Read one text file in a skill's directory. Scripts are returned, never run.";
    let search_description =
        "Rank all skills for a task, listed or not, by the words they share with it.";
    let read_only = ToolAnnotations::new().read_only(true).open_world(false);
    let mut tools = vec![
        describe_tool::<LoadArguments>(LOAD_TOOL, &load_description).annotate(read_only.clone()),
        describe_tool::<ReadArguments>(READ_TOOL, read_description).annotate(read_only.clone()),
        describe_tool::<SearchArguments>(SEARCH_TOOL, search_description).annotate(read_only),
    ];
    if options.allows_proposals {
        let description = "Draft a new skill, or a change to one, for instance to save what you \
            have just done. Nothing is installed: pass on the returned command, with which the \
            user reviews the draft. Proposing the same name again replaces the draft.";
        let additive = ToolAnnotations::new().read_only(false).destructive(false).open_world(false);
        tools.push(describe_tool::<ProposeArguments>(PROPOSE_TOOL, description).annotate(additive));
    }
    Ok(tools)
}

fn describe_tool<Arguments: JsonSchema + 'static>(name: &'static str, description: &str) -> Tool {
    // This fails only for a type that is not a struct.
    Tool::new(name, description.to_owned(), schema_for_input::<Arguments>().unwrap_or_default())
}

pub fn call_tool(
    session: &Session,
    options: ToolOptions,
    name: &str,
    arguments: JsonObject,
) -> Result<String, RequestError> {
    let arguments = Value::Object(arguments);
    match name {
        LOAD_TOOL => load_skill(session, &from_value(arguments)?),
        READ_TOOL => read_skill_file(session, from_value(arguments)?),
        SEARCH_TOOL => search_skills(session, from_value(arguments)?),
        PROPOSE_TOOL if options.allows_proposals => propose_skill(session, from_value(arguments)?),
        _ => Err(RequestError::UnknownTool(name.into())),
    }
}

fn load_skill(session: &Session, arguments: &LoadArguments) -> Result<String, RequestError> {
    let view = session.load_view()?;
    let entry = view.find_skill(&arguments.name, Access::InvokeAsModel)?;
    Ok(render::render_skill(&show::read_skill(entry)?))
}

fn read_skill_file(session: &Session, arguments: ReadArguments) -> Result<String, RequestError> {
    let view = session.load_view()?;
    let file = view.find_skill(&arguments.name, Access::ReadFiles)?.find_file(&arguments.path)?;
    let text = file.read_text()?.ok_or(RequestError::NotText(arguments.path))?;
    Ok(render::render_file_page(&text, arguments.offset, file.size))
}

fn search_skills(session: &Session, arguments: SearchArguments) -> Result<String, RequestError> {
    let options = RankOptions {
        prompt: arguments.query,
        limit: arguments.limit.unwrap_or(rank::DEFAULT_LIMIT).clamp(1, MAX_SEARCH_RESULTS),
        task: TaskOptions::default(),
    };
    Ok(render::render_matches(&rank::rank_skills(&session.reload_context()?, &options)?))
}

fn propose_skill(session: &Session, arguments: ProposeArguments) -> Result<String, RequestError> {
    let files = arguments.files.into_iter();
    let files = files.map(|FileArgument { path, content }| ProposedFile { path, content });
    let options = ProposeOptions { name: arguments.name, files: files.collect() };
    Ok(render::render_proposal(&propose::propose_skill(&session.load_view()?, options)?))
}
