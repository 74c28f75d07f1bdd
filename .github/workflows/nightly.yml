# Judges every mutant over four shards, and fails on a survivor that is new. See docs/ci.md.
name: Nightly mutants

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 70
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - name: Install the mutator
        env:
          ARCHIVE: ${{ vars.MUTATOR_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "${ARCHIVE:?set the variable MUTATOR_ARCHIVE}" | tar -xzf - -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
      - uses: actions/cache/restore@v4
        with:
          path: target/last-night.json
          key: mutants-${{ github.run_id }}
          restore-keys: mutants-
      - name: Judge this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: mutator --shard "$SHARD" --budget 50m --fail-on new --baseline-if-present target/last-night.json -o target/shard
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: target/shard/mutants.json
          overwrite: true

  merge:
    needs: shard
    # A shard with a survivor fails, and a lost shard is for `mutator merge` to name.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
      - name: Install the mutator
        env:
          ARCHIVE: ${{ vars.MUTATOR_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "${ARCHIVE:?set the variable MUTATOR_ARCHIVE}" | tar -xzf - -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
      - uses: actions/cache/restore@v4
        with:
          path: target/last-night.json
          key: mutants-${{ github.run_id }}
          restore-keys: mutants-
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: target/shards
      - name: Merge the shards
        run: mutator merge target/shards/* --fail-on new --baseline-if-present target/last-night.json -o target/mutants
      # Only a good night becomes the baseline, so a new survivor fails every night until it is dealt with.
      - name: Keep the report for tomorrow
        run: cp target/mutants/mutants.json target/last-night.json
      - uses: actions/cache/save@v4
        with:
          path: target/last-night.json
          key: mutants-${{ github.run_id }}-${{ github.run_attempt }}
      # The patch goes into the artifact.
      - name: Suggest tests
        if: ${{ !cancelled() }}
        run: mutator suggest -o target/mutants
      - name: Show the report
        if: ${{ !cancelled() }}
        run: |
          cat target/mutants/summary.md >> "$GITHUB_STEP_SUMMARY"
          mutator report target/mutants --format github
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mutants
          path: target/mutants
          overwrite: true
      # Code scanning is a paid product for private repositories.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && vars.MUTANTS_CODE_SCANNING == 'true' }}
        with:
          sarif_file: target/mutants/mutants.sarif
          category: mutator
