"""The model file: its schema, and how it is written and read. Nothing here knows the classifier."""
