name: aes review
description: Have a pull request judged by a blind panel. Check out its base and install an agent first.

inputs:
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
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false # it reads no go.sum outside the workspace

    - name: Build aes
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/aes" ./cmd/aes

    - name: Review
      id: review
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
        "$RUNNER_TEMP/aes" review "${args[@]}" >"$log" || status=$?
        if [[ -s $log ]]; then echo "sarif=$log" >>"$GITHUB_OUTPUT"; fi
        exit "$status"
