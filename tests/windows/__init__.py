"""The Windows client, under Wine."""
