# The functions that a scenario's scripts may call. They run in the project, `my project/`.
set -e

skills() { "$SKILLS_BINARY" "$@"; }

# write_file PATH TEXT. Backslash escapes in TEXT are expanded.
write_file() {
    mkdir -p -- "$(dirname -- "$1")"
    printf '%b\n' "$2" > "$1"
}

# write_skill DIRECTORY [FRONTMATTER_LINE]
write_skill() {
    write_file "$1/SKILL.md" \
        "---\nname: ${1##*/}\ndescription: Brews ${1##*/}. Use when asked for it.\n${2:+$2\n}---\nBoil water."
}

# A skill that exceeds the limit on the file count, which this sets.
write_oversize_skill() {
    write_file skills.toml '[limits]\nfiles = 1'
    write_skill "$1"
    write_file "$1/notes.md" Notes.
}

# Skills whose descriptions exceed the listing's budget for `--context-window 1k`.
write_long_listing() {
    for name in tea mint sage; do
        write_skill ".claude/skills/$name" "when_to_use: $(printf 'For %0200d cups.' 2)"
    done
}

# import_skill [OPTION]...: imports `tea` from a local directory.
import_skill() {
    write_skill ../source/tea
    skills import ../source/tea --yes "$@"
}

# create_conflict DIRECTORY: edits one line differently in the source and in the installed skill.
create_conflict() {
    sed -i s/Boil/Chill/ ../source/tea/SKILL.md
    sed -i s/Boil/Filter/ "$1/SKILL.md"
}

# assert_status NAME STATUS [OPTION]...
assert_status() {
    name=$1 status=$2
    shift 2
    skills why "$@" -- "$name" | grep -F -- " is $status in"
}
