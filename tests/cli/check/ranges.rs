//! The end positions of findings.

use super::{create_tea_project, get_findings};

#[test]
fn end_position_counts_characters_in_every_format() {
    let sandbox = create_tea_project("", "語 [a](é.md)");
    let finding = &get_findings(&sandbox, &[])[0];
    assert_eq!(
        ["line", "column", "end_line", "end_column"].map(|key| &finding[key]),
        [5, 7, 5, 11]
    );
    sandbox
        .run(&["validate", "--format", "github"])
        .assert_stdout_contains("line=5,col=7,endLine=5,endColumn=11,");
    let log = sandbox.run(&["validate", "--format", "sarif"]).parse_json();
    let region = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"];
    assert_eq!([&region["endLine"], &region["endColumn"]], [5, 11]);
}
