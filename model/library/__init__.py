"""The engine as a library: a state, a lock and a file."""
