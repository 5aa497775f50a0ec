"""All that one version knows, and how it is stored."""
