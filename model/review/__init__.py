"""Reading real traffic: what to label next, which domains are missing, and the live accuracy."""
