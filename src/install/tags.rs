//! Orders the tags of a repository by semantic version.

use semver::Version;

/// The highest of `tags` that has the prefix of `pinned` and a higher version. A pre-release counts
/// only if `pinned` is one.
pub(super) fn find_newer_tag<'a>(pinned: &str, tags: &'a [String]) -> Option<&'a String> {
    let (pinned_prefix, pinned_version) = parse_tag(pinned)?;
    // A branch can be named like a version, too.
    tags.iter().find(|tag| *tag == pinned)?;
    let newer_tags = tags.iter().filter_map(|tag| {
        let (prefix, version) = parse_tag(tag)?;
        let is_eligible = prefix == pinned_prefix
            && version.cmp_precedence(&pinned_version).is_gt()
            && (version.pre.is_empty() || !pinned_version.pre.is_empty());
        is_eligible.then_some((version, tag))
    });
    newer_tags.max().map(|(_, tag)| tag)
}

/// Splits `tea-v1.2.0` into `tea-` and its version. `v1` and `v1.2` stand for `1.0.0` and `1.2.0`.
pub(super) fn parse_tag(tag: &str) -> Option<(&str, Version)> {
    let separators = tag.match_indices(['-', '_', '/', '@']).map(|(index, _)| index + 1);
    let splits = || [0].into_iter().chain(separators.clone()).map(|index| tag.split_at(index));
    ["", ".0", ".0.0"].into_iter().find_map(|padding| {
        splits().find_map(|(prefix, rest)| {
            let number = rest.strip_prefix(['v', 'V']);
            // Without a `v` or a dot, the digits may be a date or a commit id.
            let number = number.or(rest.contains('.').then_some(rest))?;
            Some((prefix, Version::parse(&format!("{number}{padding}")).ok()?))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newer_tag_has_same_prefix_and_stability() {
        let tags = "v1 v1.2 v1.9.0 v1.10.0 v2.0.0-rc.1 v2.0.0-rc.2 tea-v3.0.0 tea-v3.1.0 k8s@4.0.0";
        let tags: Vec<_> = tags.split(' ').map(String::from).collect();
        for (pinned, expected) in [
            ("v1.9.0", Some("v1.10.0")),
            ("v1.2", Some("v1.10.0")),
            ("v1.10.0", None),
            ("v2.0.0-rc.1", Some("v2.0.0-rc.2")),
            ("tea-v3.0.0", Some("tea-v3.1.0")),
            ("k8s@4.0.0", None),
            ("v0.1.0", None),
            ("main", None),
        ] {
            assert_eq!(find_newer_tag(pinned, &tags).map(String::as_str), expected, "{pinned}");
        }
    }
}
