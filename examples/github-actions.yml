# Plans on each pull request, and applies on main if `guard` allows. It suits any backend.
#
# 1. Copy this file to .github/workflows/deploy.yml, and set the three values under `env`.
# 2. Add the repository secrets that are named below, and any that your backend needs.
name: Deploy

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A saved plan goes stale when another is applied, so runs on one branch take turns.
concurrency: deploy-${{ github.ref }}

env:
  FOLDER: .  # of your Terraform files; for CDKTF, add a step for `cdktf synth` and name cdktf.out/stacks/NAME
  TERRAFORM: terraform  # or tofu, with opentofu/setup-opentofu
  HOSTSPREAD: git+https://git.example.org/hostspread.git@COMMIT
  OS_AUTH_TYPE: v3applicationcredential
  OS_AUTH_URL: ${{ secrets.OS_AUTH_URL }}
  OS_APPLICATION_CREDENTIAL_ID: ${{ secrets.OS_APPLICATION_CREDENTIAL_ID }}
  OS_APPLICATION_CREDENTIAL_SECRET: ${{ secrets.OS_APPLICATION_CREDENTIAL_SECRET }}

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false  # it would add its own lines to the JSON

      - name: Install
        run: pip install "hostspread[cloud] @ $HOSTSPREAD"

      - name: Plan
        run: |
          "$TERRAFORM" -chdir="$FOLDER" init -input=false
          "$TERRAFORM" -chdir="$FOLDER" plan -input=false -out=tfplan
          "$TERRAFORM" -chdir="$FOLDER" show -json tfplan > "$RUNNER_TEMP/plan.json"

      - name: Refuse a plan that takes down too much at once
        run: hostspread guard "$RUNNER_TEMP/plan.json" --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Apply that same plan
        if: github.event_name == 'push'
        run: |
          "$TERRAFORM" -chdir="$FOLDER" apply -input=false tfplan
