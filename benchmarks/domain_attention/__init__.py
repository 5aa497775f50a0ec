"""The paper's own models and baselines, on characters and words. The service does not use them."""
