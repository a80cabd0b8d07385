# Plans on each merge request, and applies on the default branch if `guard` allows. It suits any backend.
#
# 1. Copy this file to .gitlab-ci.yml, and set the three `variables`.
# 2. Add masked CI/CD variables for the cloud (OS_AUTH_URL and the other OS_* ones), and for your backend.
variables:
  FOLDER: .  # of your Terraform files
  TERRAFORM: tofu  # or terraform
  HOSTSPREAD: git+https://git.example.org/hostspread.git@COMMIT

# One job does it all, because a plan can hold secrets and should not become an artifact.
deploy:
  image: condaforge/miniforge3
  resource_group: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - conda install --yes opentofu terraform
    - pip install "hostspread[cloud] @ $HOSTSPREAD"
  script:
    - $TERRAFORM -chdir="$FOLDER" init -input=false
    - $TERRAFORM -chdir="$FOLDER" plan -input=false -out=tfplan
    - $TERRAFORM -chdir="$FOLDER" show -json tfplan > plan.json
    - hostspread guard plan.json --format markdown > guard.md || { cat guard.md; exit 1; }
    - if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then $TERRAFORM -chdir="$FOLDER" apply -input=false tfplan; fi
  artifacts:
    when: always
    expose_as: guard
    paths: [guard.md]
