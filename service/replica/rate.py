"""A limit on a router's requests a second."""

import math
import time

from hotroute.service.errors import Overloaded


class RateLimit:
    """A token bucket that holds one second's worth. Only the event loop uses it."""

    def __init__(self, rate: float) -> None:
        self.rate, self._burst = rate, max(1.0, rate)
        self._tokens, self._at = self._burst, time.monotonic()

    def take(self) -> None:
        now = time.monotonic()
        self._tokens, self._at = min(self._burst, self._tokens + (now - self._at) * self.rate), now
        if self._tokens < 1:
            refusal = Overloaded(
                f"This router may send {self.rate:g} requests a second. Try again shortly, or "
                "raise its limits.requests_per_second.",
                code="rate_limited",
            )
            refusal.retry_after = math.ceil((1 - self._tokens) / self.rate)
            raise refusal
        self._tokens -= 1
