name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - uses: helm/kind-action@v1
        with:
          cluster_name: kind
          kubeconfig: ${{ runner.temp }}/kind.yaml
      - name: Run every check but those on real files
        env:
          QUAYLINE_TEST_KUBECONFIG: ${{ runner.temp }}/kind.yaml
          QUAYLINE_TEST_LOAD: kind load docker-image
        run: sudo --preserve-env env "PATH=$PATH" .ci/run
