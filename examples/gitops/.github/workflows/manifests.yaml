# Each of the three repositories has a copy of this file.
name: Manifests

on: pull_request

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # The pull request as it would be merged. Its first parent is the base branch.
      - uses: actions/checkout@v5
        with:
          path: change
          fetch-depth: 2
          persist-credentials: false

      # Every repository that goes to the cluster. Private ones need a token that may read them all.
      - uses: actions/checkout@v5
        with:
          repository: ${{ github.repository_owner }}/platform
          path: repositories/platform
          token: ${{ secrets.READ_REPOSITORIES || github.token }}
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ github.repository_owner }}/store
          path: repositories/store
          token: ${{ secrets.READ_REPOSITORIES || github.token }}
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ github.repository_owner }}/wiki
          path: repositories/wiki
          token: ${{ secrets.READ_REPOSITORIES || github.token }}
          persist-credentials: false

      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false

      - name: Install
        working-directory: change
        run: |
          npm ci
          echo "$PWD/node_modules/.bin" >>"$GITHUB_PATH"

      - name: Synthesize
        working-directory: change
        run: cdk8s synth --no-check-upgrade

      - name: Fail on uncommitted output
        working-directory: change
        run: |
          changes=$(git status --porcelain --ignored -- dist)
          if [[ -n $changes ]]; then
            echo "$changes"
            echo '::error::dist is out of date. Run "cdk8s synth", and commit what it writes.'
            exit 1
          fi

      # A route means nothing without its Gateway and its neighbours, so both sides have every repository.
      - name: Lay out the cluster, before and after
        run: |
          own=${GITHUB_REPOSITORY#*/}
          git -C change worktree add --quiet --detach ../base HEAD^1
          mkdir old new
          for repository in repositories/*; do
            name=${repository#*/}
            if [[ $name != "$own" && -d $repository/dist ]]; then
              cp -r "$repository/dist" "old/$name"
              cp -r "$repository/dist" "new/$name"
            fi
          done
          if [[ -d base/dist ]]; then
            cp -r base/dist "old/$own"
          fi
          cp -r change/dist "new/$own"

      # Differences (1) and what is not proven (3) are for the reviewer to judge.
      - name: Show which requests change
        run: cdk8s-haproxy diff old new --markdown >>"$GITHUB_STEP_SUMMARY" || [[ $? == [13] ]]

      - name: Check for conflicts
        run: cdk8s-haproxy check new
