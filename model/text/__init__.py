"""Cleaning an utterance before it is encoded: emoji, courtesy and misspellings.

Stored rows were trained on text that these rules cleaned. A change to a rule moves stored models'
scores, so it needs a new field in `Recipe`.
"""
