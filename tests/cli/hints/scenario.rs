//! Runs one command, and pastes each command that it suggests into `sh`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::panic::Location;
use std::process::Command;

use crate::sandbox::{Output, Sandbox};
use crate::source::https::start_tls_server;

const PRELUDE: &str = include_str!("prelude.sh");
const PROJECT: &str = "../my project";
const DIRECTORY_OPTION: &str = "-C '../my project' ";
const LOG_MESSAGE: &str = "suggesting a command origin=";
const PLACEHOLDERS: [(&str, &str); 4] = [
    ("NAME", "tea"),
    ("SOURCE", "../source/tea"),
    ("PROMPT", "'brew some tea'"),
    ("PATH", ".agents/skills/mint"),
];

/// What a pasted command must do.
#[derive(Clone, Copy)]
pub enum Effect {
    /// It exits 0, and prints this text.
    Prints(&'static str),
    /// It exits 1, and prints this text.
    Reports(&'static str),
    /// It exits 0, and then so does this script.
    Satisfies(&'static str),
    /// It exits 0, and then so does the original command, which no longer suggests it.
    Resolves,
}

#[derive(Default)]
struct Options {
    /// The user's shell is in this directory, and passes no `-C`.
    shell_directory: Option<&'static str>,
    manual_step: &'static str,
    stdin_file: Option<&'static str>,
    has_server: bool,
    has_terminal: bool,
}

/// By default the user's shell is in another repository, and passes `-C`.
pub struct Scenario {
    pub location: &'static Location<'static>,
    setup_script: String,
    arguments: &'static str,
    exit_code: i32,
    effects: BTreeMap<&'static str, Effect>,
    options: Options,
}

impl Scenario {
    /// After `setup_script`, `skills` with `arguments` must exit with `exit_code`.
    #[track_caller]
    pub fn new(setup_script: impl Into<String>, arguments: &'static str, exit_code: i32) -> Self {
        Self {
            location: Location::caller(),
            setup_script: setup_script.into(),
            arguments,
            exit_code,
            effects: BTreeMap::new(),
            options: Options::default(),
        }
    }

    /// `arguments` omits the default `-C`, and has `$ROOT` for the sandbox's path.
    pub fn expect_hint(mut self, arguments: &'static str, effect: Effect) -> Self {
        self.effects.insert(arguments, effect);
        self
    }

    pub fn with_shell_directory(mut self, directory: &'static str) -> Self {
        self.options.shell_directory = Some(directory);
        self
    }

    /// `script` does what the hint asks of the user before its command.
    pub fn with_manual_step(mut self, script: &'static str) -> Self {
        self.options.manual_step = script;
        self
    }

    /// The pasted commands read their input from `path`.
    pub fn with_stdin(mut self, path: &'static str) -> Self {
        self.options.stdin_file = Some(path);
        self
    }

    /// Serves `../source/tea/SKILL.md` at `$URL`, on the loopback address.
    pub fn with_server(mut self) -> Self {
        self.options.has_server = true;
        self
    }

    /// The original command runs on a pseudo-terminal.
    pub fn with_terminal(mut self) -> Self {
        self.options.has_terminal = true;
        self
    }

    /// Returns the call sites of the commands that were pasted.
    pub fn verify_hints(&self) -> BTreeSet<String> {
        let shell = Shell::new(&self.options);
        shell.run_script(PROJECT, &self.setup_script).assert_success();
        let output = self.run_original(&shell).assert_exit_code(self.exit_code);
        let (messages, origins) = split_log(&output);
        let commands = extract_commands(&messages);
        let keys: BTreeSet<_> =
            commands.iter().map(|command| shell.normalize_command(command)).collect();
        assert!(keys.iter().eq(self.effects.keys()), "the commands are {keys:#?} in\n{messages}");

        shell.run_script(PROJECT, self.options.manual_step).assert_success();
        // The state has absolute paths, so each copy is restored to the original path.
        let backup = tempfile::tempdir().unwrap();
        let backup = backup.path().display();
        if commands.len() > 1 {
            shell.run_script("../", &format!("cp -a . '{backup}'")).assert_success();
        }
        let mut call_sites = BTreeSet::new();
        for (index, command) in commands.into_iter().enumerate() {
            if index > 0 {
                let script = format!(r#"rm -rf "${{ROOT:?}}"/*; cp -a '{backup}/.' "$ROOT""#);
                shell.run_script("../", &script).assert_success();
            }
            self.verify_effect(&shell, command);
            call_sites.extend(origins.get(command).expect("not built by `CommandLine`").clone());
        }
        call_sites
    }

    fn run_original(&self, shell: &Shell) -> Output {
        let directory_option =
            if self.options.shell_directory.is_none() { DIRECTORY_OPTION } else { "" };
        let mut line = format!(r#""$SKILLS_BINARY" -vv {directory_option}{}"#, self.arguments);
        if self.options.has_terminal {
            line = format!("script -qec {} /dev/null", shlex::try_quote(&line).unwrap());
        }
        // At the minimum width, every message that can be wrapped is.
        shell.run_script(shell.directory, &format!("COLUMNS=30 NO_COLOR=1 {line}"))
    }

    fn verify_effect(&self, shell: &Shell, command: &str) {
        let stdin_file = self.options.stdin_file.unwrap_or("/dev/null");
        let output = shell.paste_command(&format!("< {stdin_file} {command}"));
        match self.effects[&*shell.normalize_command(command)] {
            Effect::Prints(text) => output.assert_success().assert_output_contains(text),
            Effect::Reports(text) => output.assert_exit_code(1).assert_output_contains(text),
            Effect::Satisfies(script) => {
                output.assert_success();
                shell.run_script(PROJECT, script).assert_success()
            }
            Effect::Resolves => {
                output.assert_success();
                self.run_original(shell)
                    .assert_success()
                    .assert_output_lacks(&format!("`{command}`"))
            }
        };
    }
}

struct Shell {
    sandbox: Sandbox,
    /// The working directory of the original command, and of each pasted one.
    directory: &'static str,
    url: String,
}

impl Shell {
    fn new(options: &Options) -> Self {
        let sandbox = Sandbox::new();
        fs::create_dir_all(sandbox.get_path(PROJECT).join(".git")).unwrap();
        let mut url = String::new();
        if options.has_server {
            let file = sandbox.get_path("../source/tea/SKILL.md");
            let port = start_tls_server(&sandbox, move |_| {
                let body = fs::read_to_string(&file).unwrap();
                format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).into()
            });
            url = format!("https://127.0.0.1:{port}/tea/SKILL.md");
        }
        Self { sandbox, directory: options.shell_directory.unwrap_or("."), url }
    }

    fn run_script(&self, directory: &str, script: &str) -> Output {
        let skills = self.sandbox.build_command(&[]);
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("{PRELUDE}\n{script}")])
            .current_dir(self.sandbox.get_path(directory))
            .env_clear();
        shell.envs(skills.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.env("SKILLS_BINARY", skills.get_program()).env("ROOT", &self.sandbox.root);
        shell.env("URL", &self.url).env("SSL_CERT_FILE", self.sandbox.get_path("../ca.pem"));
        Output::from_command(&mut shell)
    }

    /// Adds `--yes` only if the command fails because it has no terminal for its prompt.
    fn paste_command(&self, command: &str) -> Output {
        let mut words: Vec<_> = command.split(' ').map(substitute_placeholder).collect();
        let output = self.run_script(self.directory, &words.join(" "));
        if !output.stderr.contains("there is no terminal on which to ask") {
            return output;
        }
        let options_end = words.iter().position(|word| *word == "--").unwrap_or(words.len());
        words.insert(options_end, "--yes");
        self.run_script(self.directory, &words.join(" "))
    }

    /// `command` in the form that [`Scenario::expect_hint`] takes.
    fn normalize_command(&self, command: &str) -> String {
        let arguments = command.strip_prefix("skills ").unwrap();
        let arguments = arguments.strip_prefix(DIRECTORY_OPTION).unwrap_or(arguments);
        arguments.replace(self.sandbox.root.to_str().unwrap(), "$ROOT")
    }
}

fn substitute_placeholder(word: &str) -> &str {
    PLACEHOLDERS.iter().find(|(name, _)| *name == word).map_or(word, |(_, value)| value)
}

/// The output without the log, and the call sites that the log gives for each command.
fn split_log(output: &Output) -> (String, BTreeMap<String, Vec<String>>) {
    let mut messages = String::new();
    let mut origins = BTreeMap::<_, Vec<_>>::new();
    for line in output.stdout.lines().chain(output.stderr.lines()) {
        if let Some((_, fields)) = line.split_once(LOG_MESSAGE) {
            let (origin, command) = fields.split_once(" command=").unwrap();
            let (call_site, _column) = origin.rsplit_once(':').unwrap();
            origins.entry(command.into()).or_default().push(call_site.into());
        } else if !matches!(line.split_whitespace().nth(1), Some("TRACE" | "DEBUG")) {
            messages += line;
            messages.push('\n');
        }
    }
    (messages, origins)
}

fn extract_commands(messages: &str) -> BTreeSet<&str> {
    let mut commands = BTreeSet::new();
    for span in messages.split('`').skip(1).step_by(2) {
        if span.strip_prefix("skills").is_some_and(|rest| rest.starts_with([' ', '\n'])) {
            assert!(!span.contains('\n'), "a command is wrapped in\n{messages}");
            commands.insert(span);
        }
    }
    commands
}
