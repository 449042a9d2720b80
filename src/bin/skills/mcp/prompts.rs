//! The skills that a user may invoke, as MCP prompts.

use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role,
};
use skills::catalog::CatalogEntry;
use skills::ops::session::{Access, Session};
use skills::ops::show;

use super::error::RequestError;
use super::listing::format_description;
use super::render::render_skill;

const ARGUMENT_NAME: &str = "arguments";
const PLACEHOLDER: &str = "$ARGUMENTS";

pub fn describe_prompt(entry: &CatalogEntry) -> Prompt {
    let argument = PromptArgument::new(ARGUMENT_NAME)
        .with_description("What to apply the skill to")
        .with_required(false);
    let description = format_description(entry.get_served_description());
    Prompt::new(&entry.name, Some(description), Some(vec![argument]))
}

pub fn get_prompt(
    session: &Session,
    request: &GetPromptRequestParams,
) -> Result<GetPromptResult, RequestError> {
    let view = session.load_view()?;
    let entry = view.find_skill(&request.name, Access::InvokeAsUser)?;
    let arguments = request.arguments.as_ref().and_then(|map| map.get(ARGUMENT_NAME)?.as_str());
    let template = render_skill(&show::read_skill(entry)?);
    let text = substitute_arguments(&template, arguments.unwrap_or_default());
    session.record_invocation(entry);
    let description = format_description(entry.get_served_description());
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(description))
}

/// `$ARGUMENTS[0]` and `$0` stay, for the model to resolve from the line that is appended.
fn substitute_arguments(template: &str, arguments: &str) -> String {
    let mut parts = template.split(PLACEHOLDER);
    let mut text = parts.next().unwrap_or_default().to_owned();
    let mut is_substituted = false;
    for part in parts {
        let subscript = part.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        if subscript.is_some_and(|(index, _)| index.parse::<usize>().is_ok()) {
            text.push_str(PLACEHOLDER);
        } else {
            text.push_str(arguments);
            is_substituted = true;
        }
        text.push_str(part);
    }
    if is_substituted || arguments.is_empty() {
        return text;
    }
    format!("{text}\nARGUMENTS: {arguments}\n")
}

#[cfg(test)]
mod tests {
    use super::substitute_arguments;

    #[test]
    fn substitution_keeps_indexed_placeholders() {
        assert_eq!(substitute_arguments("$ARGUMENTS, $ARGUMENTS[1]", "a b"), "a b, $ARGUMENTS[1]");
        assert_eq!(substitute_arguments("$ARGUMENTS[1]", "a b"), "$ARGUMENTS[1]\nARGUMENTS: a b\n");
    }
}
