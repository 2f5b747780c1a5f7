"""qpkg's tests. Each folder but `support` is a suite."""
