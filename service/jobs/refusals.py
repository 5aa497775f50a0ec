"""Why a write is refused, whether when it is sent or when its turn comes."""

from typing import Literal

from hotroute.service.errors import Conflict, Invalid, NotFound
from hotroute.service.fields import excerpt


def already_exists(name: str, problem: str = "already exists") -> Conflict:
    return Conflict(
        f"A domain named {excerpt(name)} {problem}. Choose another name, or replace it with "
        'PUT /domains/{name} or "replace": true in a batch.',
        code="domain_exists",
        field="name",
    )


def no_such_domain(name: str) -> NotFound:
    return NotFound(f"There is no domain named {excerpt(name)}. GET /domains lists them.")


def check_count(count: int, limit: int, unit: Literal["domains", "examples"]) -> None:
    if count > limit:
        raise Invalid(
            f"This would make {count:,} {unit}, and the limit is {limit:,}. "
            f"Remove some, or raise HOTROUTE_MAX_{unit.upper()}."
        )
