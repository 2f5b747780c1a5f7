"""Prebuilt stand-ins for the extensions that qtorch and qtorch-plus compile at import."""
