"""The service around the model: HTTP, stores, jobs and metrics."""
