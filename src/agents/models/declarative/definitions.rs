//! The behaviour of each agent that has a [`DeclarativeModel`]. Its directories are in its row.

use super::DeclarativeModel;
use super::fields::{BooleanSyntax, FieldRule, TextCoercion};
use super::frontmatter::{FenceRule, YamlRecovery};
use super::listing::{FirstLineBudget, ListingFormat, ListingRules};
use super::parser::{ListingText, NameSource, NameSyntax, Parser, ParserRules, TextTrimming};
use super::roots::{DirectoryRules, ProjectBases, RootPrecedence, RootRules, VariableEffect};
use super::settings::{DisableSetting, SettingsRules};
use crate::agents::config::{NameConflictPolicy, ScanOptions, StandaloneFiles};
use crate::agents::directories::{BaseDirectory, SHARED_DIRECTORY};
use crate::agents::load_issue::{INVOCATION_FLAG, LengthUnit};
use crate::agents::models::{claude, opencode};

pub const CLINE_HOME: BaseDirectory = BaseDirectory::from_variable("CLINE_DIR", ".cline");
pub const KIMI_HOME: BaseDirectory = BaseDirectory::from_variable("KIMI_CODE_HOME", ".kimi-code");
pub const OPENCLAW_HOME: BaseDirectory =
    BaseDirectory::from_variable("OPENCLAW_STATE_DIR", ".openclaw");
pub const PI_HOME: BaseDirectory = BaseDirectory::from_variable("PI_CODING_AGENT_DIR", ".pi/agent");
pub const QWEN_HOME: BaseDirectory = BaseDirectory::from_variable("QWEN_HOME", ".qwen");
pub const VIBE_HOME: BaseDirectory = BaseDirectory::from_variable("VIBE_HOME", ".vibe");
const XDG_CONFIG: BaseDirectory = BaseDirectory::XDG_CONFIG;

const TRUST_ASSUMPTION: &str = "this agent reads project skills only in a directory that you \
    trust; this assumes that you do";

const STRICT_PARSER: ParserRules = ParserRules {
    fences: [FenceRule::Trimmed; 2],
    recovery: YamlRecovery::None,
    accepts_utf16: false,
    accepts_byte_order_mark: true,
    max_file_bytes: u64::MAX,
    coercion: TextCoercion::Reject,
    trimming: TextTrimming::None,
    name_source: NameSource::Field,
    name_syntax: NameSyntax::Any,
    requires_only_body: false,
    field_rules: &[],
    invocation_flag: Some(BooleanSyntax::Yaml),
    user_invocable_flag: None,
    reads_paths: false,
    listing_text: ListingText::Description,
};

const NO_SETTINGS: SettingsRules = SettingsRules {
    user_files: &[],
    project_files: &[],
    project_bases: ProjectBases::None,
    directories_key: None,
    confines_project_directories: false,
    disable_setting: None,
};

const XML_LISTING: ListingRules = ListingRules { format: ListingFormat::Xml, budget: None };

/// Enters grouping directories, and stops at the first skill on a branch.
const GROUPED_SCAN: ScanOptions = ScanOptions {
    enters_hidden_directories: false,
    enters_node_modules: false,
    enters_skills: false,
    ..ScanOptions::RECURSIVE
};

const fn build_root_rules(bases: ProjectBases, scan_options: ScanOptions) -> RootRules {
    RootRules {
        default: DirectoryRules { bases, scan_options },
        native: None,
        precedence: RootPrecedence::Project,
        loads_nested: false,
        project_opt_in_key: None,
        variables: &[],
    }
}

pub const QWEN: DeclarativeModel = DeclarativeModel {
    verified_version: "0.35.1",
    parser: Parser::Rules(ParserRules {
        fences: [FenceRule::Exact; 2],
        recovery: YamlRecovery::EachLine,
        coercion: TextCoercion::JoinedLists,
        name_syntax: NameSyntax::Alphanumeric("_:.-"),
        field_rules: &[("allowedTools", FieldRule::List), ("paths", FieldRule::List)],
        invocation_flag: Some(BooleanSyntax::Quoted),
        user_invocable_flag: Some(BooleanSyntax::Quoted),
        reads_paths: true,
        listing_text: ListingText::WithWhenToUse { max_chars: usize::MAX, separator: " — " },
        ..STRICT_PARSER
    }),
    roots: build_root_rules(ProjectBases::WorkingDirectory, ScanOptions::ONE_LEVEL),
    name_conflict_policy: NameConflictPolicy::FirstWins,
    settings: SettingsRules {
        user_files: &[QWEN_HOME.join("settings.json")],
        project_files: &[".qwen/settings.json"],
        project_bases: ProjectBases::WorkingDirectory,
        directories_key: Some(&["skills", "directories"]),
        disable_setting: Some(DisableSetting::NameList(&["skills", "disabled"])),
        ..NO_SETTINGS
    },
    listing: ListingRules {
        format: ListingFormat::XmlWithScope,
        budget: Some(FirstLineBudget { max_chars: 8000, bundled_chars: 2879 }),
    },
    assumption: None,
};

pub const PI: DeclarativeModel = DeclarativeModel {
    verified_version: "1.12.0",
    parser: Parser::Rules(ParserRules {
        fences: [FenceRule::Prefix; 2],
        coercion: TextCoercion::Ignore,
        name_source: NameSource::FieldOrDirectory,
        ..STRICT_PARSER
    }),
    roots: RootRules {
        native: Some(DirectoryRules {
            bases: ProjectBases::WorkingDirectory,
            scan_options: ScanOptions { standalone_files: StandaloneFiles::InRoot, ..GROUPED_SCAN },
        }),
        ..build_root_rules(
            ProjectBases::Ancestors,
            ScanOptions { standalone_files: StandaloneFiles::InGroups, ..GROUPED_SCAN },
        )
    },
    name_conflict_policy: NameConflictPolicy::FirstWins,
    settings: SettingsRules {
        user_files: &[PI_HOME.join("settings.json")],
        project_files: &[".pi/settings.json"],
        project_bases: ProjectBases::WorkingDirectory,
        directories_key: Some(&["skills"]),
        disable_setting: Some(DisableSetting::PathFilters(&["skills"])),
        ..NO_SETTINGS
    },
    listing: XML_LISTING,
    assumption: Some(TRUST_ASSUMPTION),
};

pub const KIMI: DeclarativeModel = DeclarativeModel {
    verified_version: "2.12.0",
    parser: Parser::Rules(ParserRules {
        coercion: TextCoercion::RejectWithDates,
        trimming: TextTrimming::Whitespace,
        field_rules: &[("type", FieldRule::OneOf(&["prompt", "inline", "flow", "reference"]))],
        listing_text: ListingText::WithWhenToUse { max_chars: 250, separator: "\n  When to use: " },
        ..STRICT_PARSER
    }),
    roots: build_root_rules(
        ProjectBases::RepositoryRoot,
        ScanOptions {
            max_depth: 9,
            loads_hidden_skills: true,
            reads_root_file: false,
            standalone_files: StandaloneFiles::InRoot,
            ..GROUPED_SCAN
        },
    ),
    name_conflict_policy: NameConflictPolicy::FirstWinsIgnoringCase,
    settings: SettingsRules {
        user_files: &[KIMI_HOME.join("config.toml")],
        directories_key: Some(&["extra_skill_dirs"]),
        ..NO_SETTINGS
    },
    listing: ListingRules { format: ListingFormat::Markdown, budget: None },
    assumption: None,
};

pub const CLINE: DeclarativeModel = DeclarativeModel {
    verified_version: "3.0.76",
    parser: Parser::Rules(ParserRules {
        fences: [FenceRule::Exact, FenceRule::Prefix],
        trimming: TextTrimming::Whitespace,
        name_source: NameSource::FieldOrDirectory,
        requires_only_body: true,
        field_rules: &[
            ("disabled", FieldRule::Equals(false)),
            ("enabled", FieldRule::Equals(true)),
        ],
        invocation_flag: None,
        listing_text: ListingText::Empty,
        ..STRICT_PARSER
    }),
    roots: RootRules {
        precedence: RootPrecedence::Personal,
        ..build_root_rules(
            ProjectBases::RepositoryRoot,
            ScanOptions { reads_root_file: true, ..ScanOptions::ONE_LEVEL },
        )
    },
    name_conflict_policy: NameConflictPolicy::FirstWinsIgnoringCase,
    settings: NO_SETTINGS,
    listing: ListingRules { format: ListingFormat::Names, budget: None },
    assumption: None,
};

pub const OPENCLAW: DeclarativeModel = DeclarativeModel {
    verified_version: "2026.9.6",
    parser: Parser::Rules(ParserRules {
        recovery: YamlRecovery::QuotedDescription,
        max_file_bytes: 256_000,
        coercion: TextCoercion::JsonLists,
        trimming: TextTrimming::Whitespace,
        name_source: NameSource::FieldOrDirectory,
        invocation_flag: Some(BooleanSyntax::Words),
        user_invocable_flag: Some(BooleanSyntax::Words),
        ..STRICT_PARSER
    }),
    roots: RootRules {
        variables: &[("OPENCLAW_STATE_DIR", VariableEffect::ExcludesPersonal(SHARED_DIRECTORY))],
        ..build_root_rules(
            ProjectBases::RepositoryRoot,
            ScanOptions {
                max_depth: 6,
                prefers_last_directory: true,
                follows_file_symlinks: false,
                follows_external_symlinks: false,
                ..GROUPED_SCAN
            },
        )
    },
    name_conflict_policy: NameConflictPolicy::FirstWins,
    settings: SettingsRules {
        user_files: &[OPENCLAW_HOME.join("openclaw.json")],
        directories_key: Some(&["skills", "load", "extraDirs"]),
        disable_setting: Some(DisableSetting::EnabledFlags(&["skills", "entries"])),
        ..NO_SETTINGS
    },
    listing: XML_LISTING,
    assumption: Some(
        "OpenClaw reads project skills only from its workspace; this assumes that the workspace \
        is this project",
    ),
};

pub const KILO: DeclarativeModel = DeclarativeModel {
    verified_version: "7.11.6",
    parser: Parser::OpenCodeFork(opencode::RepairStyle::Quoted),
    roots: RootRules {
        native: Some(DirectoryRules {
            bases: ProjectBases::Ancestors,
            scan_options: ScanOptions {
                enters_hidden_directories: false,
                ..ScanOptions::RECURSIVE
            },
        }),
        variables: &[
            ("KILO_CONFIG_DIR", VariableEffect::AddsRoot("skills")),
            ("KILO_DISABLE_EXTERNAL_SKILLS", VariableEffect::FlagExcludes(SHARED_DIRECTORY)),
            (
                "KILO_DISABLE_EXTERNAL_SKILLS",
                VariableEffect::FlagExcludes(claude::SKILLS_DIRECTORY),
            ),
        ],
        precedence: RootPrecedence::Native,
        ..build_root_rules(ProjectBases::RepositoryAncestors, ScanOptions::RECURSIVE)
    },
    name_conflict_policy: NameConflictPolicy::FirstWins,
    settings: SettingsRules {
        user_files: &[XDG_CONFIG.join("kilo/kilo.json"), XDG_CONFIG.join("kilo/kilo.jsonc")],
        project_files: &["kilo.json", "kilo.jsonc", ".kilo/kilo.json", ".kilo/kilo.jsonc"],
        project_bases: ProjectBases::Ancestors,
        directories_key: Some(&["skills", "paths"]),
        confines_project_directories: true,
        disable_setting: Some(DisableSetting::Permission),
    },
    listing: XML_LISTING,
    assumption: None,
};

pub const VIBE: DeclarativeModel = DeclarativeModel {
    verified_version: "3.0.2",
    parser: Parser::Rules(ParserRules {
        fences: [FenceRule::Dashes; 2],
        recovery: YamlRecovery::DuplicateKeys,
        accepts_utf16: true,
        coercion: TextCoercion::RejectWithDates,
        name_syntax: NameSyntax::Specification,
        field_rules: &[
            ("description", FieldRule::MaxLength(1024, LengthUnit::Characters)),
            ("license", FieldRule::Text(TextCoercion::RejectWithDates)),
            ("compatibility", FieldRule::Text(TextCoercion::RejectWithDates)),
            ("metadata", FieldRule::Map),
            ("user-invocable", FieldRule::Boolean(BooleanSyntax::Words)),
            (INVOCATION_FLAG, FieldRule::Boolean(BooleanSyntax::Words)),
        ],
        invocation_flag: Some(BooleanSyntax::Words),
        user_invocable_flag: Some(BooleanSyntax::Words),
        ..STRICT_PARSER
    }),
    roots: build_root_rules(ProjectBases::WorkingDirectory, ScanOptions::ONE_LEVEL),
    name_conflict_policy: NameConflictPolicy::FirstWins,
    settings: SettingsRules {
        user_files: &[VIBE_HOME.join("config.toml")],
        project_files: &[".vibe/config.toml"],
        project_bases: ProjectBases::WorkingDirectory,
        directories_key: Some(&["skill_paths"]),
        disable_setting: Some(DisableSetting::PatternList("disabled_skills")),
        ..NO_SETTINGS
    },
    listing: XML_LISTING,
    assumption: Some(TRUST_ASSUMPTION),
};

pub const CRUSH: DeclarativeModel = DeclarativeModel {
    verified_version: "0.46.1",
    parser: Parser::Rules(ParserRules {
        fences: [FenceRule::Exact, FenceRule::Prefix],
        accepts_byte_order_mark: false,
        coercion: TextCoercion::Scalars,
        trimming: TextTrimming::FinalNewline,
        name_source: NameSource::FieldMatchingDirectory,
        name_syntax: NameSyntax::MixedCase,
        field_rules: &[
            ("description", FieldRule::MaxLength(1024, LengthUnit::Bytes)),
            ("license", FieldRule::Text(TextCoercion::Scalars)),
            ("compatibility", FieldRule::Text(TextCoercion::Scalars)),
            ("compatibility", FieldRule::MaxLength(500, LengthUnit::Bytes)),
            ("metadata", FieldRule::MapOfScalars),
        ],
        invocation_flag: None,
        ..STRICT_PARSER
    }),
    roots: RootRules {
        variables: &[
            ("CRUSH_SKILLS_DIR", VariableEffect::ExcludesPersonal("skills")),
            ("CRUSH_SKILLS_DIR", VariableEffect::AddsRoot("")),
        ],
        project_opt_in_key: Some("options.skills_paths"),
        ..build_root_rules(ProjectBases::RepositoryRoot, ScanOptions::RECURSIVE)
    },
    name_conflict_policy: NameConflictPolicy::AllLoad,
    settings: SettingsRules {
        user_files: &[XDG_CONFIG.join("crush/crush.json")],
        project_files: &["crush.json", ".crush.json"],
        project_bases: ProjectBases::Ancestors,
        directories_key: Some(&["options", "skills_paths"]),
        ..NO_SETTINGS
    },
    listing: XML_LISTING,
    assumption: Some(
        "the verified release of Crush reads a project's skills only if `options.skills_paths` in \
        crush.json lists their directory; a later release may read them by default",
    ),
};

const DOCUMENTED_PARSER: ParserRules = ParserRules {
    recovery: YamlRecovery::Unknown,
    coercion: TextCoercion::JoinedLists,
    name_source: NameSource::FieldMatchingDirectory,
    name_syntax: NameSyntax::Specification,
    ..STRICT_PARSER
};

pub const CURSOR: DeclarativeModel = DeclarativeModel {
    verified_version: "",
    parser: Parser::Rules(ParserRules { reads_paths: true, ..DOCUMENTED_PARSER }),
    roots: RootRules {
        loads_nested: true,
        ..build_root_rules(ProjectBases::RepositoryRoot, ScanOptions::RECURSIVE)
    },
    name_conflict_policy: NameConflictPolicy::AllLoad,
    settings: NO_SETTINGS,
    listing: ListingRules { format: ListingFormat::Markdown, budget: None },
    assumption: Some(
        "this agent is modelled from its documentation, which does not describe its parser, \
        precedence or budget",
    ),
};

pub const VSCODE: DeclarativeModel = DeclarativeModel {
    parser: Parser::Rules(ParserRules {
        field_rules: &[("description", FieldRule::MaxLength(1024, LengthUnit::Characters))],
        user_invocable_flag: Some(BooleanSyntax::Yaml),
        ..DOCUMENTED_PARSER
    }),
    roots: build_root_rules(
        ProjectBases::RepositoryRoot,
        ScanOptions { enters_skills: false, ..ScanOptions::RECURSIVE },
    ),
    ..CURSOR
};
