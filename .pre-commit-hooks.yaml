# pre-commit omits deleted files from its list, and a deletion can break a link, so both ask git.
- id: skills-validate
  name: skills validate
  description: Lint Agent Skills. Builds `skills` with cargo on first use.
  entry: skills validate --changed --no-untracked
  language: rust
  pass_filenames: false
  always_run: true

- id: skills-validate-system
  name: skills validate
  description: Lint Agent Skills with the `skills` that is on the PATH.
  entry: skills validate --changed --no-untracked
  language: system
  pass_filenames: false
  always_run: true
