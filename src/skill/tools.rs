//! The tool lists in `allowed-tools` and `disallowed-tools`.

use super::yaml::Node;

/// The intended tools, from a string or a list.
pub fn parse_tools(node: &Node) -> Vec<String> {
    let mut entries = Vec::new();
    let mut item = String::new();
    let mut depth = 0;
    let mut parts = node.to_strings().into_iter().peekable();
    while let Some(part) = parts.next() {
        item.push_str(part);
        depth += part.matches('(').count().cast_signed() - part.matches(')').count().cast_signed();
        // An unquoted `[Bash(a, b)]` is parsed as two items.
        if depth > 0 && parts.peek().is_some() {
            item.push_str(", ");
            continue;
        }
        // An item of a list is one entry, even with spaces, unless it consists only of tool names.
        let is_name = |entry: &&str| {
            get_tool_name(entry)
                .chars()
                .all(|character| character.is_alphanumeric() || "_-*".contains(character))
        };
        let names = split_tool_list(&item);
        let has_several_names = !node.is_list() || names.iter().all(is_name);
        if has_several_names {
            entries.extend(names.into_iter().map(String::from));
        } else {
            entries.push(item.trim().into());
        }
        (item, depth) = (String::new(), 0);
    }
    entries
}

/// Splits on commas, semicolons and white space outside parentheses, which may nest.
/// `Bash (git *)` stays one entry.
pub fn split_tool_list(list: &str) -> Vec<&str> {
    let mut entries = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut whitespace_end = 0;
    for (offset, character) in list.char_indices() {
        if character.is_whitespace() && offset >= whitespace_end {
            whitespace_end = list.len() - list[offset..].trim_start().len();
        }
        let is_separator = matches!(character, ',' | ';')
            || character.is_whitespace() && !list[whitespace_end..].starts_with('(');
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if is_separator && depth == 0 => {
                entries.push(&list[start..offset]);
                start = offset + character.len_utf8();
            }
            _ => {}
        }
    }
    entries.push(&list[start..]);
    entries.into_iter().map(str::trim).filter(|entry| !entry.is_empty()).collect()
}

/// `Bash` in `Bash(git *)`.
pub fn get_tool_name(entry: &str) -> &str {
    entry.split('(').next().unwrap_or(entry).trim_end()
}

#[cfg(test)]
mod tests {
    #[test]
    fn tool_list_does_not_split_inside_parentheses() {
        assert_eq!(
            super::split_tool_list("Read,Bash(echo $(a, b) c)\n Bash (git *); Grep"),
            ["Read", "Bash(echo $(a, b) c)", "Bash (git *)", "Grep"]
        );
    }
}
