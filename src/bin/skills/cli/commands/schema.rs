//! `skills schema`.

use clap::builder::PossibleValuesParser;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};
use skills::lint::rules;
use skills::{agents, ops};

use crate::cli::ExitStatus;
use crate::terminal::output::{self, JSON_VERSION};

const ALL_COMMANDS: &str = "all";

type AddSchema = fn(&mut SchemaGenerator) -> Schema;

/// Each command with JSON output, and the reports that it can print.
const REPORTS: &[(&str, &[AddSchema])] = &[
    ("list", &[add_schema::<ops::list::ListReport>]),
    ("why", &[add_schema::<ops::explain::WhyReport>]),
    ("show", &[add_schema::<ops::show::ShowReport>, add_schema::<ops::show::ShowFileReport>]),
    ("budget", &[add_schema::<ops::budget::BudgetReport>]),
    ("usage", &[add_schema::<ops::usage::UsageReport>]),
    ("prompt", &[add_schema::<ops::prompt::PromptReport>]),
    (
        "doctor",
        &[add_schema::<ops::doctor::DoctorReport>, add_schema::<ops::doctor::fix::FixReport>],
    ),
    ("agents", &[add_schema::<ops::agents::AgentsReport>]),
    ("validate", &[add_schema::<ops::lint::ValidateReport>]),
    ("audit", &[add_schema::<ops::audit::AuditReport>]),
    ("rules", &[add_schema::<ops::lint::RulesReport>]),
    ("new", &[add_schema::<ops::new::NewReport>]),
    ("export", &[add_schema::<ops::export::ExportReport>]),
    (
        "import",
        &[add_schema::<ops::import::ImportReport>, add_schema::<ops::import::ImportListReport>],
    ),
    ("adopt", &[add_schema::<ops::adopt::AdoptReport>]),
    ("update", &[add_schema::<ops::update::UpdateReport>]),
    ("diff", &[add_schema::<ops::diff::DiffReport>]),
    ("patch", &[add_schema::<ops::patch::PatchReport>]),
    ("sync", &[add_schema::<ops::sync::SyncReport>]),
    ("remove", &[add_schema::<ops::remove::RemoveReport>]),
    ("enable", &[add_schema::<ops::enable::ActivationReport>]),
    ("disable", &[add_schema::<ops::enable::ActivationReport>]),
    (
        "profile",
        &[add_schema::<ops::profile::ProfileReport>, add_schema::<ops::profile::ProfileListReport>],
    ),
    ("undo", &[add_schema::<ops::undo::UndoReport>, add_schema::<ops::undo::UndoListReport>]),
    (
        "match",
        &[
            add_schema::<ops::rank::MatchReport>,
            add_schema::<ops::overlaps::OverlapsReport>,
            add_schema::<ops::trigger_check::TriggerCheckReport>,
        ],
    ),
    ("hook", &[add_schema::<ops::hook_install::HookInstallReport>]),
];

/// Print the JSON schema of skills.toml, or of a command's JSON output
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills schema > skills.schema.json    For an editor
  skills schema list                    The output of `skills list --format json`")]
pub struct Args {
    /// The command whose output to describe
    #[arg(value_parser = build_command_parser())]
    command: Option<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let schema = match &args.command {
        Some(command) => build_output_schema(command),
        None => build_config_schema(),
    };
    output::write_unversioned_json(&schema)?;
    Ok(ExitStatus::Success)
}

fn build_command_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(REPORTS.iter().map(|&(command, _)| command).chain([ALL_COMMANDS]))
}

fn build_config_schema() -> Value {
    let mut schema = agents::build_config_schema();
    let rule_names: Vec<_> = rules::iter_rules().map(|rule| rule.name).collect();
    let property_names = json!({ "enum": rule_names });
    schema["$defs"]["RuleOverride"]["properties"]["rules"]["propertyNames"] =
        property_names.clone();
    schema["properties"]["rules"]["propertyNames"] = property_names;
    schema
}

/// Each selected command's document is under `$defs`, by the command's name.
fn build_output_schema(selected_command: &str) -> Value {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut references = Vec::new();
    for &(command, reports) in REPORTS {
        if selected_command != command && selected_command != ALL_COMMANDS {
            continue;
        }
        let alternatives: Vec<_> = reports.iter().map(|add| add(&mut generator)).collect();
        let document = json_schema!({
            "description": format!("The JSON output of `skills {command}`."),
            "type": "object",
            "properties": { "version": { "const": JSON_VERSION } },
            "required": ["version"],
            "anyOf": alternatives,
        });
        generator.definitions_mut().insert(command.into(), document.to_value());
        references.push(Schema::new_ref(format!("#/$defs/{command}")));
    }
    let definitions = generator.take_definitions(true);
    json!({ "$schema": generator.settings().meta_schema, "anyOf": references, "$defs": definitions })
}

fn add_schema<Report: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<Report>()
}
