"""The Python loader."""
