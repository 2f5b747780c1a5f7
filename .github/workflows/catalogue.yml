# Builds the cells of the catalogue that the public registry lacks, publishes them, and renews the
# registry. qpkg-farm.yml is a copy of the one in ci/farm/workflows, since GitHub follows no link.
name: Catalogue

on:
  push:
    branches: [main]
    paths: ['recipes/**']
  # A run takes 256 cells at most, and this one takes any that are left.
  schedule:
    - cron: '23 4 * * 1'
  workflow_dispatch:

# One run at a time, so that each plans from what the last one published.
concurrency:
  group: catalogue
  cancel-in-progress: false

permissions:
  contents: read

jobs:
  list:
    # A fork has no registry.
    if: vars.QPKG_FARM_FINGERPRINT != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      recipes: ${{ steps.list.outputs.recipes }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: list
        run: |
          recipes=$(bash ci/catalogue)
          printf 'recipes<<END\n%s\nEND\n' "$recipes" >>"$GITHUB_OUTPUT"

  farm:
    needs: list
    permissions:
      contents: write
      pages: write
    uses: ./.github/workflows/qpkg-farm.yml
    with:
      recipes: ${{ needs.list.outputs.recipes }}
      destination: ${{ vars.QPKG_FARM_DESTINATION || 'git:gh-pages' }}
      fingerprint: ${{ vars.QPKG_FARM_FINGERPRINT }}
      wheels: ${{ vars.QPKG_FARM_WHEELS }}
    # Those of the environment `qpkg-registry` take their place, in the job that publishes alone.
    secrets:
      QPKG_KEY: ${{ secrets.QPKG_KEY }}
      QPKG_KEY_PASSWORD: ${{ secrets.QPKG_KEY_PASSWORD }}
      QPKG_BUILDER_KEY: ${{ secrets.QPKG_BUILDER_KEY }}
      QPKG_BUILDER_KEY_PASSWORD: ${{ secrets.QPKG_BUILDER_KEY_PASSWORD }}
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
