"""Resolver cases, written as data."""
