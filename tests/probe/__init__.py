"""Host facts, environments, and the audit of binaries."""
