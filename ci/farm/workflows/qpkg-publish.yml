# Builds and publishes what the registry lacks. qpkg's docs/farm.md says how to set it up.
name: Publish kernels

on:
  push:
    branches: [main, master]
  workflow_dispatch:

# One run at a time, so that each plans from what the last one published.
concurrency:
  group: qpkg-publish
  cancel-in-progress: false

permissions:
  contents: write
  pages: write

jobs:
  farm:
    uses: ./.github/workflows/qpkg-farm.yml
    with:
      recipes: '**/recipe.json'
      destination: ${{ vars.QPKG_FARM_DESTINATION || 'git:gh-pages' }}
      fingerprint: ${{ vars.QPKG_FARM_FINGERPRINT }}
      wheels: ${{ vars.QPKG_FARM_WHEELS || 'ci/farm/wheels' }}
    # Those of the environment `qpkg-registry` take their place, in the job that publishes alone.
    secrets:
      QPKG_KEY: ${{ secrets.QPKG_KEY }}
      QPKG_KEY_PASSWORD: ${{ secrets.QPKG_KEY_PASSWORD }}
      QPKG_BUILDER_KEY: ${{ secrets.QPKG_BUILDER_KEY }}
      QPKG_BUILDER_KEY_PASSWORD: ${{ secrets.QPKG_BUILDER_KEY_PASSWORD }}
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
