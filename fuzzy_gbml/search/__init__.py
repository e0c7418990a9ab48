"""The genetic search for rule sets."""
