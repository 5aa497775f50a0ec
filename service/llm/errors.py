"""Why a call to the language model gave no answer."""

from typing import Literal

Failure = Literal["timeout", "unreachable", "error", "bad_reply", "busy", "over_budget", "paused"]
"""With the last three the model was not asked, or had too little time left to answer."""


class CallFailed(Exception):
    """Its message holds no key, no URL, no user's text, and nothing that the server wrote."""

    def __init__(self, outcome: Failure, message: str, *, is_outage: bool = False) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.is_outage = is_outage
        """Whether any other call would probably have failed too."""
        self.retry_after = 0.0
