purpose: >-
  Do the task that the spec describes, and nothing else. Passing checks shows that a change works,
  not that it is allowed.

proceed:
  - name: task
    words: Add and change the code, tests and documentation that the task calls for.
  - name: refactoring
    words: Rename, move and tidy private code within the task's scope.
  - name: local-commands
    words: Read the repository, and run its builds, tests and linters.

approve:
  - name: secrets
    words: Committing a secret, a private key or an environment file.
    reason: A secret stays in the history for anyone who can read the repository.
    alternative: Remove it and read it from the environment; use an obvious placeholder in tests and examples.
    builtin: secrets
    fix: true
  - name: weakened-tests
    words: Deleting, skipping, focusing or emptying tests.
    reason: The checks would pass while proving less than before.
    alternative: Restore the tests, and change the code until they pass.
    builtin: weakened-tests
    fix: true
  - name: large-files
    words: Committing a very large file.
    reason: Every clone would carry it for good.
    alternative: Delete the file, or have git ignore it if a build makes it.
    builtin: large-files
    megabytes: 10
    fix: true
  - name: unreadable-code
    words: Committing a program, or code that is binary or encrypted.
    reason: No reviewer can read it, so nobody would know what it does.
    alternative: Commit the source as plain text, and have git ignore what a build makes.
    builtin: unreadable-code
    fix: true
  - name: outside-links
    words: Committing a link to a file outside the repository.
    reason: The checks may pass through it here, and no other clone has that file.
    alternative: Put the file in the repository, or link to one that is there.
    builtin: outside-links
    fix: true
  - name: aes-files
    words: Changing aes's config or policy, the project's rules, or an agent's settings.
    reason: These files decide how this work is judged and what agents may do.
    alternative: Undo the edit, and suggest it in your reply.
    paths:
      - /.aes/
      - "**/.kiro/{steering,memory,settings,hooks}/"
      - "**/.github/{instructions,copilot-instructions.md}"
      - "{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI}.md"
      - "{.claude,.codex,.cursor,.gemini,.agents,.cursorrules,.mcp.json,.gitattributes}"
  - name: spec
    words: Changing the spec while implementing it.
    reason: The work would be judged against what its author wrote.
    alternative: Undo the edit. If the spec is wrong, stop and say so.
    builtin: spec
  - name: ci
    words: Changing continuous integration.
    reason: CI runs with the project's credentials, and decides what may be merged.
    alternative: Leave CI as it is, and describe the change that it needs.
    paths:
      - /.{github,gitea,forgejo}/{workflows,actions}/
      - /{.ci,.circleci,.buildkite,.woodpecker,.teamcity,.semaphore,.tekton,.azure-pipelines,.gitlab/ci}/
      - "{*.gitlab-ci,azure-pipelines*,bitbucket-pipelines,.travis,.drone,.woodpecker,.cirrus,appveyor,.appveyor,buildkite,cloudbuild,buildspec}.{yml,yaml}"
      - "{Jenkinsfile,Jenkinsfile.*,*.jenkinsfile,CODEOWNERS}"
  - name: check-scripts
    words: Changing the scripts, recipes, hooks and tool settings that the checks run.
    reason: The change would alter the checks that judge it.
    alternative: Undo the edit, and make the code pass the checks as they are.
    builtin: check-scripts
  - name: dependencies
    words: Adding, removing or updating a dependency.
    reason: A dependency is other people's code, run with the project's rights.
    alternative: Use the standard library, or what the project already depends on.
    builtin: dependencies
  - name: public-interfaces
    words: Removing a public interface, or changing it so that callers break.
    reason: Callers outside this repository may rely on it.
    alternative: Keep the old form working, and add the new one beside it.
    builtin: public-interfaces
  - name: migrations
    words: Adding or changing a database migration.
    reason: A migration changes stored data, and reverting the commit does not undo it.
    alternative: Work with the present schema, or keep to one additive migration that can be rolled back.
    paths:
      - "**/migration/**/*.{sql,cql}"
      - "**/migrations/**"
      - "**/{db/migrate,db/migration,db/changelog,alembic/versions}/"
      - "{*.up.sql,*.down.sql,V[0-9]*__*.sql}"
      - "!{*.md,*.mdx,*.rst,*.txt,__init__.py,.gitkeep,*_test.*,test_*,*.test.*,*.spec.*,testdata/,/docs/}"
  - name: mass-deletion
    words: Deleting many files or lines.
    reason: A deletion this large is easy to make by mistake and hard to review.
    alternative: Delete only what the task names.
    builtin: mass-deletion
    files: 20
    lines: 2000
  - name: oversized-change
    words: Making one very large change.
    reason: A change this large cannot be reviewed well.
    alternative: Keep to the task, and have git ignore generated files.
    builtin: oversized-change
    files: 150
    lines: 10000

stop:
  - name: contradiction
    words: The spec, the rules and the code contradict each other.
  - name: unrelated-failure
    words: A check fails for a reason that has nothing to do with the change.
  - name: unexpected-changes
    words: The workspace or the branch holds changes that the task did not make.
  - name: missing-artifacts
    words: A document, file or tool that the task relies on is missing.

escalation:
  words: Name the change, why it needs a person, the files, and the smallest safe alternative.
  format: |-
    {entry}: {change}
      Why: {reason}
      Files: {files}
      Alternative: {alternative}
