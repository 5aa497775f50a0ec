"""Reads: following the store, batching requests, and metrics."""
