# Copy to .github/workflows/. It fails a pull request whose models can still be simplified, and shows by
# how much on the run's summary page. Set the repository variable ONNXFOLD_WHEEL to the path or the URL of
# a wheel from scripts/wheel.
name: Check ONNX models
on:
  pull_request:
    paths: ["**.onnx"]
permissions:
  contents: read
jobs:
  onnxfold:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install onnxfold
        env:
          WHEEL: ${{ vars.ONNXFOLD_WHEEL }}
        run: pip install "$WHEEL"
      - name: Check the models
        run: |
          mapfile -d '' models < <(git ls-files -z '*.onnx')
          onnxfold --check --report "$RUNNER_TEMP/models.md" -- "${models[@]}"
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/models.md" >> "$GITHUB_STEP_SUMMARY"
