//! The configuration that the manual shows, in a real Neovim.

use super::{SKILL, build_text};
use crate::sandbox::{Output, Sandbox};

#[test]
#[ignore = "needs `nvim` 0.11 or later on the PATH"]
fn documented_config_works_in_headless_neovim() {
    let page = include_str!("../../../docs/editors.md");
    let (config, _) = page.split_once("```lua\n").unwrap().1.split_once("```").unwrap();
    let sandbox = Sandbox::new();
    sandbox.write_file("../init.lua", config).write_file("../test.lua", include_str!("neovim.lua"));
    sandbox.write_file(SKILL, build_text("", "😀 See [water](water.md).\n"));
    sandbox.write_file(".claude/skills/tea/water.md", "# Water\n");

    let skills = sandbox.build_command(&[]);
    let binary_directory = std::path::Path::new(skills.get_program()).parent().unwrap();
    let search_path = format!("{}:{}", binary_directory.display(), std::env::var("PATH").unwrap());
    let mut neovim = std::process::Command::new("nvim");
    neovim.env_clear().envs(skills.get_envs().filter_map(|(name, value)| Some((name, value?))));
    neovim.env("PATH", search_path).current_dir(sandbox.get_path(""));
    neovim.args(["--headless", "-u", "../init.lua", "-l", "../test.lua", SKILL]);
    Output::from_command(&mut neovim).assert_success().assert_output_contains("passed");
}
