//! The forms of a `--skill` value.

use super::discovery::{list_installed, run_import};
use crate::sandbox::Sandbox;

#[test]
fn skill_option_accepts_lists_alternations_and_file_paths() {
    for selector in ["mint,tea", "{mint,tea}", "m{int,ate},tea", "mint,./skills/tea/SKILL.md"] {
        let sandbox = Sandbox::new();
        for name in ["mint", "sage", "tea"] {
            sandbox.write_skill(&format!("up/skills/{name}"));
        }
        run_import(&sandbox, "up", &["--skill", selector]).assert_success();
        assert_eq!(list_installed(&sandbox), ["mint", "tea"], "{selector}");
    }
}
