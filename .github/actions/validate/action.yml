name: skills validate
description: Lint Agent Skills, and annotate the pull request with the findings.

inputs:
  working-directory:
    description: The directory to run in.
    default: .
  args:
    description: More arguments for `skills validate`, separated by white space, such as `--strict`.
    default: ""
  sarif-file:
    description: Also write the findings to this file as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      name: Identify the source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        hash=$(find Cargo.lock src -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/skills
        key: skills-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - name: Build skills
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.100 --profile minimal --no-self-update
        cargo +1.100 install --locked --path "$GITHUB_ACTION_PATH/../../.." --root "$RUNNER_TEMP/skills"

    - name: Validate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables, so that none can become shell code.
      env:
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -d '' -a args <<< "$ARGS" || true
        skills="$RUNNER_TEMP/skills/bin/skills"
        if [ -n "$SARIF_FILE" ]; then
          "$skills" validate --format sarif "${args[@]}" > "$SARIF_FILE" || [ $? -eq 1 ]
        fi
        "$skills" validate --format github "${args[@]}"
