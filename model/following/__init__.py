"""Whether a message follows on from the last turn, turns to another domain, or fits none."""
