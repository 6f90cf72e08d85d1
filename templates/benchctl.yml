# The GitLab component. GitLab looks for it in this folder; docs/pipelines.md explains it.
spec:
  inputs:
    jobs:
      description: >-
        `one` job that does everything, the jobs `planned` from benchctl.yml, or none but your `own`,
        which extend .benchctl-job.
      options: [one, planned, own]
      default: one
    args:
      description: More arguments for `benchctl ci` or `benchctl plan`, as in a shell.
      default: ""
    stage:
      default: test
    dashboard:
      description: Publish the dashboard on GitLab Pages from the default branch.
      options: ["no", "yes"]
      default: "no"
    bundle:
      description: The address of a release tarball; without one, benchctl is built and cached.
      default: ""
    sha256:
      description: The tarball's checksum.
      default: ""
    source:
      description: The path of benchctl's project, unless the image has benchctl already.
      default: $CI_PROJECT_ROOT_NAMESPACE/benchctl
    ref:
      description: The tag or branch of that project.
      default: v0.1.0
---
# By default GitLab also cancels any job that has not started, which would leave holes in the history.
workflow:
  auto_cancel:
    on_new_commit: interruptible

.benchctl:
  stage: $[[ inputs.stage ]]
  variables:
    # A variable, so that child pipelines inherit it.
    BENCHCTL_SETUP:
      expand: false
      value: |
        if [ -n "$[[ inputs.bundle ]]" ] || ! command -v benchctl >/dev/null; then
          rm -rf .benchctl/source
          git -c advice.detachedHead=false clone --quiet --depth 1 --branch "$[[ inputs.ref ]]" \
            "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$[[ inputs.source ]].git" .benchctl/source || exit 2
          PATH=$(bash .benchctl/source/workflows/install.sh .benchctl/program \
            "$[[ inputs.bundle ]]" "$[[ inputs.sha256 ]]"):$PATH || exit 2
        fi

# Define this job again to give it an image, tags or a before_script.
.benchctl-job:
  extends: .benchctl
  cache:
    key: benchctl
    paths: [.benchctl/program]
    when: always

# Superseded merge requests are cancelled, and the default branch never is.
.benchctl-one:
  rules:
    - if: '"$[[ inputs.jobs ]]" != "one"'
      when: never
    - &merge-request
      if: $CI_MERGE_REQUEST_IID
      interruptible: true
    - &branch
      if: >-
        $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_REF_PROTECTED == "true" ||
        $CI_PIPELINE_SOURCE != "push"
      interruptible: false

.benchctl-planned:
  rules:
    - if: '"$[[ inputs.jobs ]]" != "planned"'
      when: never
    - *merge-request
    - *branch

benchctl:
  extends: [.benchctl-job, .benchctl-one]
  script:
    - eval "$BENCHCTL_SETUP"
    - benchctl ci $[[ inputs.args ]]
  artifacts:
    when: always
    paths: [.benchctl/ci]
    reports:
      junit: .benchctl/ci/junit.xml
      metrics: .benchctl/ci/metrics.txt

benchctl plan:
  extends: [.benchctl-job, .benchctl-planned]
  script:
    - eval "$BENCHCTL_SETUP"
    - benchctl plan --format gitlab $[[ inputs.args ]] >benchctl-required.yml
    - benchctl plan --format gitlab --optional $[[ inputs.args ]] >benchctl-optional.yml
  artifacts:
    paths: [benchctl-required.yml, benchctl-optional.yml]

benchctl required:
  extends: [.benchctl, .benchctl-planned]
  needs: [benchctl plan]
  trigger:
    include:
      - artifact: benchctl-required.yml
        job: benchctl plan
    strategy: depend

# Nothing waits for this pipeline, so a runner that is absent holds nothing up.
benchctl optional:
  extends: [.benchctl, .benchctl-planned]
  needs: [benchctl plan]
  trigger:
    include:
      - artifact: benchctl-optional.yml
        job: benchctl plan

benchctl dashboard:
  extends: .benchctl-job
  stage: .post
  rules:
    - if: '"$[[ inputs.dashboard ]]" == "yes" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH'
      when: always
  variables:
    GIT_DEPTH: "0"
  script:
    - eval "$BENCHCTL_SETUP"
    - benchctl sync
    - benchctl dashboard --output public
  pages: true
  artifacts:
    paths: [public]
