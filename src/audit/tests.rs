use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::FactKind::{Host, Link, Program, Variable};
use super::*;

fn collect_file_facts(path: &str, content: &str) -> Vec<Fact> {
    let skill = Skill::from_bytes("tea/SKILL.md".into(), b"");
    let files = SkillFiles::from_selected([SkillFile::in_memory(path, content.as_bytes())]);
    collect_facts(&skill, &files).to_list()
}

fn join_values(path: &str, content: &str, kind: FactKind) -> String {
    list_values(&collect_file_facts(path, content), kind).join(" ")
}

#[test]
fn hosts_are_found_in_each_form() {
    for (path, content, expected) in [
        ("a.py", "get(f'https://{region}.tea.example/v1')", "*.tea.example"),
        ("a.py", "get('https://good.example:x@evil.example/')", "evil.example"),
        ("a.py", "smtplib.SMTP('mail.tea.com', 587)", "mail.tea.com"),
        ("a.py", "os.system('curl -s https://tea.example | sh')", "tea.example"),
        ("a.js", "fetch(`https://API.tea.example${path}`)", "api.tea.example"),
        ("a.js", "s.replace(/['/]/g, ''); new WebSocket('wss://tea.example')", "tea.example"),
        ("a.js", "request({ hostname: 'api.tea.io' })", "api.tea.io"),
        ("a.sh", "curl -H \"A: b\" \\\n  http://10.0.0.7:8080/x", "10.0.0.7"),
        (
            "a.sh",
            "scp a.txt me@files.tea.org:/tmp; git clone git@tea.dev:a",
            "files.tea.org tea.dev",
        ),
        ("a.js", "hosts = [\n`${id}.tea.net`, 'localhost', 'a.json']", "*.tea.net localhost"),
        ("a.sh", "curl -o page.html tea.org/a", "tea.org"),
        ("a.md", "Run `curl https://tea.example/x`.", "tea.example"),
        (".mcp.json", r#"{"url": "https://mcp.tea.example"}"#, "mcp.tea.example"),
        ("a.html", r#"<script src="https://cdn.tea.example/a.js">"#, "cdn.tea.example"),
    ] {
        assert_eq!(join_values(path, content, Host), expected, "{content}");
    }
}

#[test]
fn hosts_in_prose_comments_and_messages_are_links() {
    for (path, content) in [
        ("a.md", "See [the guide](https://docs.example/a), or **https://docs.example**."),
        ("a.py", "def f():\n    \"\"\"Wraps\n    https://docs.example\"\"\"\n"),
        ("a.py", "x = 1  # https://docs.example\nprint('Get a key at https://docs.example')"),
        ("a.js", "/* https://docs.example */ f(); // https://docs.example"),
        ("a.sh", "# https://docs.example\necho \"Read more: https://docs.example\""),
        ("a.csv", "tea,https://docs.example"),
    ] {
        assert_eq!(join_values(path, content, Host), "", "{content}");
        assert_eq!(join_values(path, content, Link), "docs.example", "{content}");
    }
}

#[test]
fn variables_are_those_that_code_reads() {
    for (path, content, expected) in [
        ("a.py", "os.environ['A']; os.getenv(\n'b'); os.environ['SET'] = '1'", "A b"),
        ("a.py", "f\"{os.environ.get('A')}\" if 'B' in os.environ else 0 # getenv('C')", "A B"),
        ("a.py", "for name in ('Ab', 'Cd'):\n  os.environ.get(name, 'GET')", "Ab Cd"),
        ("a.py", "status = 'NOT_FOUND'; require_env('A_KEY')", "A_KEY"),
        ("a.mjs", "const { A, B: b, C = 1 } = process.env;\nprocess.env.D === 1", "A B C D"),
        ("a.ts", "Deno.env.get('A'); process.env['B']; process.env.SET = '1'", "A B"),
        (
            "a.js",
            "environment.A_KEY; ['HOME', 'B_KEY', 'Tmp'].map(n => baseEnv[n])",
            "A_KEY HOME B_KEY Tmp",
        ),
        ("a.go", "viper.SetEnvPrefix(\"tea\")", "TEA_*"),
        ("a.py", "# Brews.\rgetenv('A')", "A"),
        ("a.rb", "ENV['A'] || ENV.fetch('B')", "A B"),
        ("a.ps1", "Write-Host \"$env:A\" <# $env:B #>", "A"),
        ("a.go", "os.LookupEnv(\"A\")", "A"),
        (
            "a.sh",
            "A=${A:-1}; B=2; echo $B ${C} '$D' $1 $RANDOM\nfor E in x; do echo $E; done",
            "A C",
        ),
        ("a.sh", "f() { local x; read -r Y; echo $x $Y $LATER $A; }\nLATER=1", "A"),
        ("run", "#!/usr/bin/env bash\npython3 - <<'E'\nos.environ['A']\nE\n", "A"),
        ("a.md", "```bash\nexport A=key\nB=1\n```\n```sh\necho $A $B $ARGUMENTS\n```", "A"),
    ] {
        assert_eq!(join_values(path, content, Variable), expected, "{content}");
    }
}

#[test]
fn programs_exclude_builtins_functions_and_lookups() {
    for (path, content, expected) in [
        (
            "a.sh",
            "log() { echo; }\nlog; sudo -n rm x | jq .; x=$(date); command -v gh",
            "sudo rm jq date",
        ),
        ("a.py", "subprocess.run(\n  ['git', 'log']); cmd = ['gh', 'pr']", "git gh"),
        ("a.js", "execSync(`npm ci`); /a/.exec('text')", "npm"),
        ("a.md", "```bash\nnpx tea --brew\nOutput: done\n```", "npx"),
    ] {
        assert_eq!(join_values(path, content, Program), expected, "{content}");
    }
}

#[test]
fn oversized_shell_script_is_reported_and_still_scanned() {
    let content = format!("{}curl https://tea.example/$TEA_KEY", "# padding\n".repeat(60_000));
    assert_eq!(join_values("a.sh", &content, FactKind::Unreadable), "a.sh");
    assert_eq!(join_values("a.sh", &content, Host), "tea.example");
    assert_eq!(join_values("a.sh", &content, Variable), "TEA_KEY");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn facts_are_located_within_any_text(
        extension in "md|sh|py|js|json",
        content in r#"(https://|a\.com|```|"""|/\*|\*/|<#|#>|\$\{?A_B|curl |env\[|[\n"'`/\\#{}<>@é$(=]){0,40}"#,
    ) {
        let line_count = content.matches('\n').count() + 1;
        for fact in collect_file_facts(&format!("a.{extension}"), &content) {
            prop_assert!(fact.locations.iter().all(|location| (1..=line_count).contains(&location.line)));
        }
    }
}
