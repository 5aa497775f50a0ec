"""The network, the immutable snapshot that serves it, and confidence."""
