# Judges the mutants whose code or whose killer a pull request touches, and annotates new survivors. See docs/ci.md.
name: Mutants of a change

on: pull_request

permissions:
  contents: read

jobs:
  change:
    runs-on: ubuntu-latest
    steps:
      # GitHub checks out a merge commit, whose first parent is the base branch.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - name: Install the mutator
        env:
          ARCHIVE: ${{ vars.MUTATOR_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "${ARCHIVE:?set the variable MUTATOR_ARCHIVE}" | tar -xzf - -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
      # The nightly job's report names the test that kills each mutant.
      - uses: actions/cache/restore@v4
        with:
          path: target/last-night.json
          key: mutants-${{ github.run_id }}
          restore-keys: mutants-
      - name: Judge the change
        run: mutator --since HEAD^ --changed-tests --fail-on new --baseline-if-present target/last-night.json -o target/mutants
      - name: Show the report
        if: ${{ !cancelled() }}
        run: |
          cat target/mutants/summary.md >> "$GITHUB_STEP_SUMMARY"
          mutator report target/mutants --format github
