"""Packs an installed qpkg as wheels and archives, with the standard library alone."""
