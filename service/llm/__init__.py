"""Asking a language model over the OpenAI-compatible protocol."""
