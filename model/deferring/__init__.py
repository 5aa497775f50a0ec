"""Standing in front of a language model: which answers to trust, and the error of doing so."""
