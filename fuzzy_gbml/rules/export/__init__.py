"""A rule base in other languages."""
