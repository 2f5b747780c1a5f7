"""The files of a release, in QPKG_DIST."""
