name: ditto
description: Install ditto and run a workflow of LLM agents.

inputs:
  workflow:
    description: The workflow file. Without one, ditto is only installed, for later steps.
  inputs:
    description: The workflow's inputs, as a YAML or JSON mapping.
  arguments:
    description: More arguments for `ditto run`, one to a line, each taken literally.
  exit:
    description: Exit statuses that count as success. 3 is a partial run, and 4 one that is blocked or paused.
    default: "0"
  extras:
    description: Extras to install, such as `mcp,otel`.
  working-directory:
    description: The folder to run in.
    default: .

outputs:
  status:
    description: The run's status, such as completed, partial, blocked or failed.
    value: ${{ steps.run.outputs.status }}
  run_id:
    description: The run's id.
    value: ${{ steps.run.outputs.run_id }}
  output:
    description: The run's result, as text or JSON. If it may be over 128 KiB, use output_file.
    value: ${{ steps.run.outputs.output }}
  output_file:
    description: The path of a file that holds the run's result, whatever its size.
    value: ${{ steps.run.outputs.output_file }}
  commit:
    description: The commit that a run with --branch made, or nothing if it changed no file.
    value: ${{ steps.run.outputs.commit }}
  artifacts:
    description: The folder that holds the run's artifacts.
    value: ${{ steps.run.outputs.artifacts }}

# Inputs reach the scripts only as variables, so that no value can become a command.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        home="$RUNNER_TEMP/ditto"
        # In a container or on a self-hosted runner, Python is not where it was built, and cannot find its library.
        library="$(dirname "$(dirname "$PYTHON")")/lib"
        linked="$(ldd "$PYTHON" 2>/dev/null | grep libpython || true)"
        prelude=
        if [[ -n $linked && $linked != *"$library/"* ]]; then
          printf -v prelude 'export LD_LIBRARY_PATH=%q"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"' "$library"
        fi
        eval "$prelude"
        "$PYTHON" -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        # Only ditto goes on the path, so that the job keeps its own Python.
        mkdir -p "$home/bin"
        printf '#!%s\n%s\nexec %q "$@"\n' "$BASH" "$prelude" "$home/venv/bin/ditto" > "$home/bin/ditto"
        chmod +x "$home/bin/ditto"
        echo "$home/bin" >> "$GITHUB_PATH"

    - id: run
      if: inputs.workflow != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DITTO_ACTION_WORKFLOW: ${{ inputs.workflow }}
        DITTO_ACTION_INPUTS: ${{ inputs.inputs }}
        DITTO_ACTION_ARGUMENTS: ${{ inputs.arguments }}
        DITTO_ACTION_EXIT: ${{ inputs.exit }}
      run: |
        printf '%s\n' "$DITTO_ACTION_INPUTS" > "$RUNNER_TEMP/ditto-inputs.yaml"
        arguments=(--inputs "$RUNNER_TEMP/ditto-inputs.yaml")
        while IFS= read -r line; do
          if [[ -n $line ]]; then arguments+=("$line"); fi
        done <<< "$DITTO_ACTION_ARGUMENTS"
        # One stream, so that the runner sees ditto's commands and the result in order.
        status=0
        ditto run "${arguments[@]}" -- "$DITTO_ACTION_WORKFLOW" 2>&1 || status=$?
        [[ " ${DITTO_ACTION_EXIT//,/ } " == *" $status "* ]] || exit $((status ? status : 1))
