"""The traffic log, its reviews, and the live accuracy that their labels give."""
