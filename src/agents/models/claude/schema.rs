//! The JSON values that Claude Code accepts in a settings file and in a plugin's manifest.

use serde_json::Value;

use self::Schema::{
    AnyOf, Boolean, List, Number, Object, OneOf, Predicate, Record, Required, Text, Unchecked,
};
use crate::agents::json::iter_members;
use crate::util::text::contains_word;

/// Space-separated keys, and the schema of each. A key that is not named may have any value.
type Properties = &'static [(&'static str, Schema)];

pub enum Schema {
    Unchecked,
    Boolean,
    Text,
    Number,
    /// Space-separated strings.
    OneOf(&'static str),
    Predicate(fn(&Value) -> bool),
    List(&'static Schema),
    /// An object whose values all have one schema.
    Record(&'static Schema),
    Object(Properties),
    /// A property that must be present.
    Required(&'static Schema),
    AnyOf(&'static [Schema]),
}

impl Schema {
    /// The keys that lead to the first invalid value, outermost first. `None` if `value` is valid.
    pub fn find_violation<'a>(&self, value: &'a Value) -> Option<Vec<&'a str>> {
        let check_member = |key, schema: &Self, member: Option<&'a Value>| {
            let mut keys = match member {
                Some(member) => schema.find_violation(member)?,
                None => matches!(schema, Required(_)).then(Vec::new)?,
            };
            keys.insert(0, key);
            Some(keys)
        };
        let is_valid = match (self, value) {
            (Unchecked, _) | (Boolean, Value::Bool(_)) => true,
            (Text, Value::String(_)) | (Number, Value::Number(_)) => true,
            (OneOf(words), Value::String(text)) => contains_word(words, text),
            (Predicate(predicate), _) => predicate(value),
            (AnyOf(schemas), _) => schemas.iter().any(|schema| schema.accepts(value)),
            (Required(schema), _) => return schema.find_violation(value),
            (List(schema), Value::Array(items)) => {
                return items.iter().find_map(|item| schema.find_violation(item));
            }
            (Record(schema), Value::Object(_)) => {
                return iter_members(value)
                    .find_map(|(key, member)| check_member(key.as_str(), schema, Some(member)));
            }
            (Object(properties), Value::Object(members)) => {
                return properties.iter().find_map(|(keys, schema)| {
                    keys.split(' ').find_map(|key| check_member(key, schema, members.get(key)))
                });
            }
            _ => false,
        };
        (!is_valid).then(Vec::new)
    }

    pub fn accepts(&self, value: &Value) -> bool {
        self.find_violation(value).is_none()
    }
}

const TEXTS: Schema = List(&Text);
const ANY_OBJECT: Schema = Object(&[]);
const POSITIVE_NUMBER: Schema = Predicate(|value| value.as_f64().is_some_and(|value| value > 0.0));
const POSITIVE_INTEGER: Schema =
    Predicate(|value| value.as_f64().is_some_and(|value| value > 0.0 && value.fract() == 0.0));
const PROBABILITY: Schema =
    Predicate(|value| value.as_f64().is_some_and(|value| (0.0..=1.0).contains(&value)));
const FRACTION: Schema =
    Predicate(|value| POSITIVE_NUMBER.accepts(value) && PROBABILITY.accepts(value));

const COMMAND: Schema = Object(&[
    ("type", Required(&OneOf("command"))),
    ("command", Required(&Text)),
    ("padding", Number),
]);

const HOOK: Schema = Predicate(|hook| {
    let has_required_key = super::fields::HOOK_TYPES
        .iter()
        .any(|(hook_type, key)| hook["type"] == *hook_type && hook[key].is_string());
    const OPTIONS: Schema = Object(&[
        ("timeout", POSITIVE_NUMBER),
        ("once async", Boolean),
        ("if statusMessage", Text),
    ]);
    let has_valid_url = hook["url"].as_str().is_none_or(|url| url.contains(':'));
    has_required_key && has_valid_url && OPTIONS.accepts(hook)
});

/// The events whose hooks can block a tool call. Any other invalid hook is dropped alone.
const BLOCKING_EVENTS: &str = "PreToolUse PermissionRequest";
const NULL: Schema = Predicate(Value::is_null);
const HOOK_MATCHERS: Schema =
    List(&Object(&[("matcher", Text), ("hooks", Required(&List(&HOOK)))]));
const HOOKS: Schema = AnyOf(&[
    Object(&[(BLOCKING_EVENTS, AnyOf(&[NULL, HOOK_MATCHERS]))]),
    List(&Predicate(|item| BLOCKING_EVENTS.split(' ').all(|event| item[event].is_null()))),
    Predicate(|value| !value.is_object() && !value.is_array()),
]);

const PERMISSIONS: Schema = Object(&[
    // An invalid rule is dropped alone.
    ("allow deny ask", List(&Unchecked)),
    ("defaultMode", OneOf("acceptEdits auto bypassPermissions default dontAsk manual plan")),
    ("disableBypassPermissionsMode disableAutoMode", OneOf("disable")),
    ("additionalDirectories", TEXTS),
]);

const SANDBOX: Schema = Object(&[
    (
        "enabled failIfUnavailable autoAllowBashIfSandboxed allowUnsandboxedCommands \
         enableWeakerNestedSandbox",
        Boolean,
    ),
    ("excludedCommands", TEXTS),
    ("ignoreViolations", ANY_OBJECT),
    ("filesystem", Object(&[("allowWrite denyWrite denyRead allowRead", TEXTS)])),
    (
        "network",
        Object(&[
            ("allowedDomains deniedDomains allowUnixSockets", TEXTS),
            ("allowAllUnixSockets allowLocalBinding", Boolean),
        ]),
    ),
]);

/// A violation invalidates the whole file. Keys whose invalid values are dropped alone, such as
/// `effortLevel`, `theme` and `extraKnownMarketplaces`, are not named.
pub const SETTINGS: Schema = Object(&[
    ("skillOverrides", Record(&OneOf("on name-only user-invocable-only off"))),
    (
        "allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly \
         alwaysThinkingEnabled autoCompactEnabled autoDreamEnabled autoMemoryEnabled \
         autoScrollEnabled awaySummaryEnabled channelsEnabled disableAllHooks disableBundledSkills \
         disableRemoteControl disableSkillShellExecution disableWorkflows \
         enableAllProjectMcpServers fastMode fastModePerSessionOptIn fileCheckpointingEnabled \
         includeCoAuthoredBy includeGitInstructions prefersReducedMotion promptSuggestionEnabled \
         remoteControlAtStartup respectGitignore showClearContextOnPlanAccept \
         showThinkingSummaries showTurnDuration skipAutoPermissionPrompt \
         skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled \
         syntaxHighlightingDisabled terminalProgressBarEnabled terminalTitleFromRename \
         todoFeatureEnabled useAutoModeDuringPlan verbose voiceEnabled",
        Boolean,
    ),
    (
        "$schema advisorModel agent apiKeyHelper autoMemoryDirectory awsAuthRefresh \
         awsCredentialExport gcpAuthRefresh language minimumVersion model otelHeadersHelper \
         outputStyle plansDirectory pluginTrustMessage prUrlTemplate proxyAuthHelper",
        Text,
    ),
    (
        "allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements \
         disabledMcpjsonServers enabledMcpjsonServers fallbackModel httpHookAllowedEnvVars",
        TEXTS,
    ),
    ("blockedMarketplaces sshConfigs strictKnownMarketplaces", List(&Unchecked)),
    ("env pluginConfigs remote", ANY_OBJECT),
    ("autoMode", Object(&[("allow", TEXTS)])),
    ("modelOverrides", Record(&Text)),
    ("voice", Object(&[("enabled", Boolean)])),
    ("cleanupPeriodDays skillListingMaxDescChars", POSITIVE_INTEGER),
    ("skillListingBudgetFraction", FRACTION),
    ("feedbackSurveyRate", PROBABILITY),
    ("statusLine fileSuggestion", COMMAND),
    ("enabledPlugins", Record(&AnyOf(&[Boolean, TEXTS]))),
    ("attribution", AnyOf(&[Boolean, Object(&[("commit pr", Text)])])),
    ("forceLoginOrgUUID", AnyOf(&[Text, TEXTS])),
    ("autoUpdatesChannel", OneOf("latest stable rc")),
    ("defaultShell", OneOf("bash powershell")),
    ("disableAutoMode", OneOf("disable")),
    ("tui", OneOf("default fullscreen")),
    (
        "spinnerVerbs",
        Object(&[("mode", Required(&OneOf("append replace"))), ("verbs", Required(&TEXTS))]),
    ),
    (
        "worktree",
        Object(&[("symlinkDirectories sparsePaths", TEXTS), ("baseRef", OneOf("fresh head"))]),
    ),
    ("hooks", HOOKS),
    (BLOCKING_EVENTS, NULL),
    ("permissions", PERMISSIONS),
    ("sandbox", SANDBOX),
]);

fn is_relative_path(value: &Value, extension: &str) -> bool {
    value.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(extension))
}

const PATH: Schema = Predicate(|value| is_relative_path(value, ""));
const MARKDOWN_PATH: Schema = Predicate(|value| is_relative_path(value, ".md"));
const HOOKS_SOURCE: Schema =
    AnyOf(&[Predicate(|value| is_relative_path(value, ".json")), ANY_OBJECT]);
const SERVERS_SOURCE: Schema = AnyOf(&[
    PATH,
    Predicate(|value| value.as_str().is_some_and(|source| source.starts_with("http"))),
    Record(&Predicate(|server| server["command"].is_string() || server["type"].is_string())),
]);

const DECLARED_COMMAND: Schema = Predicate(|command| match &command["source"] {
    Value::Null => command["content"].is_string(),
    source => PATH.accepts(source) && command["content"].is_null(),
});

/// A violation fails every plugin of the marketplace.
pub const MARKETPLACE: Schema = Object(&[
    ("name", Required(&Text)),
    ("owner", Required(&Object(&[("name", Required(&Text))]))),
]);

/// A violation fails the whole plugin. Descriptive keys, such as `author`, may have any value.
pub const MANIFEST: Schema = Object(&[
    (
        "name",
        Predicate(|name| name.as_str().is_some_and(|name| !name.is_empty() && !name.contains(' '))),
    ),
    ("version", Text),
    ("defaultEnabled", Boolean),
    ("settings", ANY_OBJECT),
    ("skills", AnyOf(&[Text, TEXTS])),
    ("agents", AnyOf(&[MARKDOWN_PATH, List(&MARKDOWN_PATH)])),
    ("outputStyles", AnyOf(&[PATH, List(&PATH)])),
    ("commands", AnyOf(&[PATH, List(&PATH), Record(&DECLARED_COMMAND)])),
    ("hooks", AnyOf(&[HOOKS_SOURCE, List(&HOOKS_SOURCE)])),
    ("mcpServers lspServers", AnyOf(&[SERVERS_SOURCE, List(&SERVERS_SOURCE)])),
    ("dependencies", List(&AnyOf(&[Text, Object(&[("name", Required(&Text))])]))),
    ("userConfig", Record(&Object(&[("type title description", Required(&Text))]))),
]);

/// A violation fails a marketplace entry. In a plugin's manifest, it fails only the validator.
pub const DESCRIPTIVE_FIELDS: Schema = Object(&[
    ("description repository license category", Text),
    ("homepage", Predicate(|url| url.as_str().is_some_and(|url| url.contains(':')))),
    ("author", Object(&[("name", Required(&Text))])),
    ("keywords tags", TEXTS),
    ("strict", Boolean),
]);

/// The `source` of a marketplace entry. The set of remote kinds grows, so any kind is accepted.
pub const ENTRY_SOURCE: Schema = AnyOf(&[
    Text,
    Predicate(|source| match source["source"].as_str() {
        Some("github") => source["repo"].is_string(),
        Some("url" | "git-subdir") => source["url"].is_string(),
        kind => kind.is_some(),
    }),
]);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn violation_names_keys_of_invalid_value() {
        for (settings, expected) in [
            (json!({ "unknown": 1, "hooks": { "Stop": 1 } }), None),
            (json!({ "statusLine": { "type": "command" } }), Some("statusLine.command")),
            (json!({ "permissions": { "defaultMode": "x" } }), Some("permissions.defaultMode")),
            (json!({ "enabledPlugins": { "tea@shop": 1 } }), Some("enabledPlugins.tea@shop")),
        ] {
            let keys = SETTINGS.find_violation(&settings).map(|keys| keys.join("."));
            assert_eq!(keys.as_deref(), expected);
        }
    }
}
