"""The scripts under ci/."""
