# For a CDKTF project with a shared state, such as `hostspread init --s3` writes. A pull request shows the
# steps of its release, and a merge rolls it out.
#
# 1. Copy this file to .github/workflows/roll.yml, and add the repository secrets that are named below.
# 2. Make sure that the first line of requirements.txt names a place that the runner can reach.
# 3. Choose a runner that reaches the cloud, and whatever the pools' commands call.
#
# A pull request's program and `ready` commands run with these secrets. GitHub gives none to a fork.
name: Roll

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# One roll at a time. A later merge waits, and never cuts short the roll that runs.
concurrency:
  group: roll-${{ github.ref }}
  cancel-in-progress: false

env:
  STACKS: "*"  # or the name of one
  OS_AUTH_TYPE: v3applicationcredential
  OS_AUTH_URL: ${{ secrets.OS_AUTH_URL }}
  OS_APPLICATION_CREDENTIAL_ID: ${{ secrets.OS_APPLICATION_CREDENTIAL_ID }}
  OS_APPLICATION_CREDENTIAL_SECRET: ${{ secrets.OS_APPLICATION_CREDENTIAL_SECRET }}
  # For Terraform Cloud, set TF_TOKEN_app_terraform_io in place of these three.
  AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
  AWS_REQUEST_CHECKSUM_CALCULATION: when_required

defaults:
  run:
    shell: bash  # so that a failure before a pipe fails the step

jobs:
  roll:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false  # it would add its own lines to the JSON

      - name: Install
        run: pip install -r requirements.txt

      - name: Test the program
        run: python -m unittest

      - name: Show the steps
        if: github.event_name == 'pull_request'
        run: hostspread roll "$STACKS" --dry-run 2>&1 | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Roll
        if: github.event_name == 'push'
        run: hostspread roll "$STACKS" --auto-approve
