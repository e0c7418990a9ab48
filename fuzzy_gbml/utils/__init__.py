"""Plumbing: compilation, limits, files, seeds and wording."""
