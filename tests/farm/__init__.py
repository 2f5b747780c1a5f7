"""The build farm, on Slurm and on a stand-in for GitHub."""
