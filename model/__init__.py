"""The routing model. It knows nothing of HTTP or of any store."""
