"""The CPU kernels and their Python packages."""
