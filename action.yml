name: convopack validate
description: Check LLM conversation logs for broken tool calls, and annotate each fault on its line
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: Files, folders or globs, one on each line
    default: .
  target:
    description: A host whose own rules are added, such as anthropic or portable
  strict:
    description: With true, warnings fail too
  max-warnings:
    description: Fail if there are more warnings than this
  budget:
    description: Fail a conversation that is longer than this, as 8000 or 8k
  baseline:
    description: A file of known faults, which are left out
  config:
    description: The config file, if it is not the nearest convopack.config.json
  format:
    description: The reporter. By default github, or what the ending of output asks for
  output:
    description: Write the report to this file, and text to the log
  args:
    description: More flags, separated by spaces
  working-directory:
    description: The folder to run in
    default: .

runs:
  using: composite
  steps:
    - name: Build convopack
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -d dist || npm ci --include=dev

    # Inputs arrive through the environment, so that none is ever read as shell code.
    - name: Validate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_MAX_WARNINGS: ${{ inputs.max-warnings }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        flags=()
        flag() { if [ -n "$2" ]; then flags+=("--$1=$2"); fi; }
        if [ -z "$INPUT_FORMAT$INPUT_OUTPUT" ]; then flag format github; fi
        flag format "$INPUT_FORMAT"
        flag output "$INPUT_OUTPUT"
        flag target "$INPUT_TARGET"
        flag max-warnings "$INPUT_MAX_WARNINGS"
        flag budget "$INPUT_BUDGET"
        flag baseline "$INPUT_BASELINE"
        flag config "$INPUT_CONFIG"
        case "$INPUT_STRICT" in
          true) flags+=(--strict) ;;
          false) flags+=(--no-strict) ;;
          '') ;;
          *) echo '::error::strict must be true or false'; exit 2 ;;
        esac
        read -ra more <<< "${INPUT_ARGS//$'\n'/ }"
        paths=()
        while read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$INPUT_PATHS"
        node "$GITHUB_ACTION_PATH/bin/convopack.js" validate "${flags[@]}" "${more[@]}" -- "${paths[@]}"
