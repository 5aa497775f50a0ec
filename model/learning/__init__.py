"""Training: the first domains together, and later ones a row at a time."""
