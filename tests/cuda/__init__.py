"""The CUDA builds, over a test driver that needs no GPU."""
