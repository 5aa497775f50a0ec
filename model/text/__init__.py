"""Working on text alone: cleaning, masking, words and patterns.

Stored rows were trained on text that the cleaning rules changed. A change to such a rule moves
stored models' scores, so it needs a new field in `Recipe`.
"""
