use super::other_installers::create_gh_project;
use crate::sandbox::Output;

#[test]
fn adopt_recovers_from_fault_at_every_write() {
    let sandbox = create_gh_project("Brews green tea. Use when asked.");
    let start = sandbox.read_tree("");
    sandbox.run_line("adopt --yes").assert_success();
    let end = sandbox.read_tree("");
    sandbox.run_line("undo").assert_success();
    for variable in ["SKILLS_TEST_DIE_AT_WRITE", "SKILLS_TEST_FAIL_AT_WRITE"] {
        let writes = (1..).take_while(|write: &u32| {
            let mut command = sandbox.build_command(&["adopt", "--yes"]);
            let code = Output::from_command(command.env(variable, write.to_string())).code;
            // Any command that writes recovers the pending transaction, even if it then fails.
            sandbox.run_line("disable nothing").assert_exit_code(1);
            if sandbox.read_tree("") == end {
                sandbox.run_line("undo").assert_success();
            }
            assert_eq!(sandbox.read_tree(""), start, "{variable}={write} left half a change");
            code != Some(0)
        });
        assert!(writes.count() > 5, "{variable} stopped too few writes");
    }
}
