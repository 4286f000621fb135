name: clcc check
description: Builds a project's OpenCL kernels for every target of its clcc.yaml, on a runner with no GPU.

inputs:
  project:
    description: The project's file, or its folder.
    default: .
  targets:
    description: Targets in the place of the project's own, with commas between them.
    default: ""
  baseline:
    description: A baseline's file. Only what is new or worse then fails.
    default: ""
  sarif:
    description: A file to write the run to, as SARIF.
    default: ""
  cache-key:
    description: Any word that keeps the caches of one job's variants apart, such as a value of its matrix.
    default: ""

runs:
  using: composite
  steps:
    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ~/.cache/clcc-action
        key: clcc-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-run-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: clcc-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-run-

    - name: Build clcc, unless the runner or the cache has it
      shell: bash
      run: |
        command -v clcc && exit
        cd "$GITHUB_ACTION_PATH"
        tools=~/.cache/clcc-action/tool
        tool=$tools/$(find configure.ac build-aux lib src -type f | LC_ALL=C sort | xargs cat | sha256sum | cut -c 1-16)
        if ! "$tool/bin/clcc" --version 2>/dev/null; then
          copy=$(mktemp -d)
          tar -c --exclude=./build . | tar -x -C "$copy"
          "$copy/bootstrap" dist-binary
          rm -rf "$tools"
          mkdir -p "$tool"
          tar -xzf "$copy"/build/clcc-*-linux-*.tar.gz -C "$tool" --strip-components=1
          rm -rf "$copy"
        fi
        echo "$tool/bin" >>"$GITHUB_PATH"

    # The inputs go through variables, so that the shell never reads them as commands.
    - name: clcc check
      shell: bash
      env:
        PROJECT: ${{ inputs.project }}
        TARGETS: ${{ inputs.targets }}
        BASELINE: ${{ inputs.baseline }}
        SARIF: ${{ inputs.sarif }}
      run: |
        export CLCC_DIR=~/.cache/clcc-action/cache
        echo "CLCC_DIR=$CLCC_DIR" >>"$GITHUB_ENV"
        clcc check --project "$PROJECT" ${TARGETS:+--target "$TARGETS"} \
          ${BASELINE:+--baseline "$BASELINE"} ${SARIF:+--sarif "$SARIF"}

    # What has passed need not be built again, even if something else has failed.
    - if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        path: ~/.cache/clcc-action
        key: ${{ steps.restore.outputs.cache-primary-key }}
