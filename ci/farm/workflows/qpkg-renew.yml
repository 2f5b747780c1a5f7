# Signs the registry again each week, so that it does not expire, and checks all of it.
name: Renew the registry

on:
  schedule:
    - cron: '23 4 * * 1'
  workflow_dispatch:

concurrency:
  group: qpkg-renew
  cancel-in-progress: false

permissions:
  contents: write
  pages: write

jobs:
  farm:
    uses: ./.github/workflows/qpkg-farm.yml
    with:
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
