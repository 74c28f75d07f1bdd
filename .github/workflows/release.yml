# Audits a tagged commit, and keeps the evidence. A job that publishes should say `needs: audit`. See docs/ci.md.
name: Release audit

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Install the mutator
        env:
          ARCHIVE: ${{ vars.MUTATOR_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "${ARCHIVE:?set the variable MUTATOR_ARCHIVE}" | tar -xzf - -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
      - name: Audit
        run: mutator audit -o target/audit
      - name: Check that the evidence belongs to this tree
        run: mutator audit --verify target/audit/audit.json
      - name: Show the report
        if: ${{ !cancelled() }}
        run: cat target/audit/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: audit
          path: target/audit
          overwrite: true
