"""Commands that are killed, meet disk faults, or run at the same time."""
