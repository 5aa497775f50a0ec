"""A domain, a query and an answer, with the rules for their fields."""
