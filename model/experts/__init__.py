"""Intents and slots, by domain attention (Kim, Stratos and Kim 2017)."""
