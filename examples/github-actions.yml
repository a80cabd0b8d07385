# Plans one stack in Terraform Cloud on each pull request, and applies it on main if `guard` allows.
#
# 1. Copy this file to .github/workflows/deploy.yml.
# 2. Give the stack its Terraform Cloud setting in cdktf.json, and the workspace its OS_* variables.
# 3. Add the repository secret TF_API_TOKEN. Reading a plan as JSON needs admin access to the workspace.
# 4. Replace examples/inventory.yaml with what `hostspread inventory` writes for your cloud.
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
  STACK: cdktf.out/stacks/database

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Synthesize, and check that it fits
        run: |
          make synth
          echo "$PWD/.tools/bin" >> "$GITHUB_PATH"
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"

      - name: Plan
        env:
          TF_TOKEN_app_terraform_io: ${{ secrets.TF_API_TOKEN }}
        run: |
          terraform -chdir="$STACK" init -input=false
          terraform -chdir="$STACK" plan -input=false -out=tfplan
          terraform -chdir="$STACK" show -json tfplan > "$RUNNER_TEMP/plan.json"

      - name: Refuse a plan that takes down too much at once
        run: hostspread guard "$RUNNER_TEMP/plan.json"

      - name: Apply that same plan
        if: github.event_name == 'push'
        env:
          TF_TOKEN_app_terraform_io: ${{ secrets.TF_API_TOKEN }}
        run: terraform -chdir="$STACK" apply -input=false tfplan
