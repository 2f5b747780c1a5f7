# qpkg's build farm: plans the cells that a registry lacks, builds each in a job of its own, then signs
# and publishes in the one job that has keys. The steps are in ci/farm/ of the calling repository.
name: qpkg farm

on:
  workflow_call:
    inputs:
      recipes:
        description: Paths or patterns, one a line. With none, the registry is only renewed
        type: string
        default: ''
      destination:
        description: git:BRANCH for GitHub Pages, or s3://BUCKET/PREFIX
        type: string
        required: true
      fingerprint:
        description: The registry's, from `qpkg repo init`
        type: string
        required: true
      wheels:
        description: A folder or a URL with the wheels of a qpkg release
        type: string
        required: true
      matrix:
        description: A matrix file, in place of qpkg's own
        type: string
        default: ''
      runners:
        description: The runner that builds each system's cells, as JSON
        type: string
        default: '{"linux": "ubuntu-24.04", "windows": "windows-2022", "macos": "macos-26"}'
    secrets:
      QPKG_KEY:
        description: The text of the online key
      QPKG_KEY_PASSWORD:
        description: Its password
      QPKG_BUILDER_KEY:
        description: The key that signs archives, if that is another
      QPKG_BUILDER_KEY_PASSWORD:
        description: Its password
      AWS_ACCESS_KEY_ID:
        description: For a bucket
      AWS_SECRET_ACCESS_KEY:
        description: For a bucket

defaults:
  run:
    shell: bash

env:
  QPKG_FARM_DESTINATION: ${{ inputs.destination }}
  QPKG_FARM_FINGERPRINT: ${{ inputs.fingerprint }}
  QPKG_FARM_MATRIX: ${{ inputs.matrix }}
  QPKG_FARM_WHEELS: ${{ inputs.wheels }}

jobs:
  plan:
    if: inputs.recipes != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      cells: ${{ steps.plan.outputs.cells }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: '3.11'
      - run: bash ci/farm/install "$QPKG_FARM_WHEELS"
      - id: plan
        name: List the cells that the registry lacks
        env:
          RECIPES: ${{ inputs.recipes }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ENDPOINT_URL: ${{ vars.AWS_ENDPOINT_URL }}
        # A matrix has 256 jobs at most. A plan that fails still lists what can be built.
        run: |
          status=0
          cells=$(bash ci/farm/plan 256 "$RECIPES") || status=$?
          echo "cells=$cells" >>"$GITHUB_OUTPUT"
          exit "$status"

  build:
    name: ${{ matrix.id }}
    needs: plan
    if: ${{ !cancelled() && startsWith(needs.plan.outputs.cells, '[{') }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.cells) }}
    runs-on: ${{ fromJSON(inputs.runners)[matrix.os] }}
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - name: Keep the sources' line ends on Windows
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: '3.11'
      - run: bash ci/farm/install "$QPKG_FARM_WHEELS"
      # qpkg installs no system package, and this compiler comes from Debian's archive.
      - name: Install Debian's keys, for CUDA 11
        if: runner.environment == 'github-hosted' && endsWith(matrix.cell, 'cuda11')
        run: |
          sudo apt-get update || echo 'warning: apt-get update failed; using the lists that there are'
          sudo apt-get install --yes debian-archive-keyring
      - name: Build
        env:
          RECIPE: ${{ matrix.recipe }}
          CELL: ${{ matrix.cell }}
          ID: ${{ matrix.id }}
        run: bash ci/farm/build "$RECIPE" "$CELL" "$RUNNER_TEMP/cells/$ID"
      - uses: actions/upload-artifact@v7
        with:
          name: qpkg-cell-${{ matrix.id }}
          path: ${{ runner.temp }}/cells
          overwrite: true
          retention-days: 7

  publish:
    needs: [plan, build]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: qpkg-registry
    concurrency:
      group: qpkg-registry-${{ inputs.destination }}
      cancel-in-progress: false
    permissions:
      contents: write
      pages: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: '3.11'
      - run: bash ci/farm/install "$QPKG_FARM_WHEELS"
      - if: needs.build.result != 'skipped'
        uses: actions/download-artifact@v8
        with:
          pattern: qpkg-cell-*
          merge-multiple: true
          path: ${{ runner.temp }}/cells
      - name: Restore, sign, publish and deploy
        env:
          PLAN: ${{ needs.plan.outputs.cells || '[]' }}
          QPKG_KEY: ${{ secrets.QPKG_KEY }}
          QPKG_KEY_PASSWORD: ${{ secrets.QPKG_KEY_PASSWORD }}
          QPKG_BUILDER_KEY: ${{ secrets.QPKG_BUILDER_KEY }}
          QPKG_BUILDER_KEY_PASSWORD: ${{ secrets.QPKG_BUILDER_KEY_PASSWORD }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ENDPOINT_URL: ${{ vars.AWS_ENDPOINT_URL }}
        run: bash ci/farm/publish <(echo "$PLAN") "$RUNNER_TEMP/cells" | tee -a "$GITHUB_STEP_SUMMARY"
      # A push with a workflow's own token does not start a build of Pages.
      - name: Have GitHub Pages serve it
        if: ${{ !cancelled() && inputs.destination == 'git:gh-pages' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method POST "repos/$GITHUB_REPOSITORY/pages/builds"
