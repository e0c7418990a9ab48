"""Fuzzy terms, and where they lie."""
