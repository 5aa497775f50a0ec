"""The stored format: what a version is, and how it is written and read."""
