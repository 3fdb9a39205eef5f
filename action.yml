name: aes review
description: Have a pull request judged by a blind panel. Check out its base and install an agent first.

inputs:
  review:
    description: Set it to false to put aes on the PATH and review nothing.
    default: "true"
  pr:
    description: The pull request's number.
    default: ${{ github.event.pull_request.number }}
  provider:
    description: The agent for every role, in place of the configured one.
  reviewers:
    description: Names, separated by commas, in place of review.branch.
  post:
    description: Whether to post the summary and inline comments, true or false.
    default: "true"
  token:
    description: The token that reads the pull request and posts on it.
    default: ${{ github.token }}

outputs:
  sarif:
    description: The path of the SARIF log, also when the review blocks. Empty if there is none.
    value: ${{ steps.review.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Name this version of aes
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sources=$(find go.mod go.sum cmd internal -type f | LC_ALL=C sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
        echo "key=aes-$RUNNER_OS-$RUNNER_ARCH-${ImageOS-}-$sources" >>"$GITHUB_OUTPUT"

    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/aes-bin
        key: ${{ steps.version.outputs.key }}

    - uses: actions/setup-go@v5
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false # it reads no go.sum outside the workspace

    - name: Build aes
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/aes-bin/" ./cmd/aes

    # Saved now, before any of the project's code runs, and also if the review then blocks.
    - uses: actions/cache/save@v4
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/aes-bin
        key: ${{ steps.version.outputs.key }}

    - name: Put aes on the PATH
      shell: bash
      run: echo "$RUNNER_TEMP/aes-bin" >>"$GITHUB_PATH"

    - name: Review
      id: review
      if: inputs.review != 'false'
      shell: bash
      env:
        PR: ${{ inputs.pr }}
        PROVIDER: ${{ inputs.provider }}
        REVIEWERS: ${{ inputs.reviewers }}
        POST: ${{ inputs.post }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }
        [[ $PR =~ ^[1-9][0-9]*$ ]] || refuse "Run on pull_request, or set the input pr to a number."
        args=("--pr=$PR" --trust --format=sarif)
        case $POST in
          true) args+=(--post) ;;
          false) ;;
          *) refuse "The input post must be true or false." ;;
        esac
        if [[ $PROVIDER ]]; then args+=("--provider=$PROVIDER"); fi
        if [[ $REVIEWERS ]]; then args+=("--reviewers=${REVIEWERS// /}"); fi
        log=$RUNNER_TEMP/aes.sarif status=0
        "$RUNNER_TEMP/aes-bin/aes" review "${args[@]}" >"$log" || status=$?
        if [[ -s $log ]]; then echo "sarif=$log" >>"$GITHUB_OUTPUT"; fi
        exit "$status"
