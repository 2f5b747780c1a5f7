"""`qpkg new`, `qpkg matrix` and `qpkg build`."""
