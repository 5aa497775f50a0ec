"""Average-linkage clustering, by the nearest-neighbour chain."""

import numpy as np

from hotroute.model.runtime.arrays import Floats


def clusters(vectors: Floats, least: float) -> list[list[int]]:
    """Join unit vectors until no two clusters have a mean cosine of `least` or more."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    members = {place: [place] for place in range(len(vectors))}
    closed = np.zeros(len(vectors), np.float32)  # Minus infinity for those not in `members`.
    done: list[list[int]] = []
    chain: list[int] = []
    while members:
        chain = chain or [next(iter(members))]
        last = chain[-1]
        row = cosines[last] + closed
        best = int(row.argmax())
        if row[best] < least:  # A mean never passes its largest part, so this one is complete.
            done.append(members.pop(chain.pop()))
            closed[last] = -np.inf
        elif len(chain) > 1 and row[chain[-2]] >= row[best]:
            _, other = chain.pop(), chain.pop()
            share = len(members[last]) / (len(members[last]) + len(members[other]))
            cosines[other] = cosines[:, other] = (
                share * cosines[last] + (1 - share) * cosines[other]
            )
            members[other] += members.pop(last)
            closed[last] = -np.inf
        else:
            chain.append(best)
    return done
