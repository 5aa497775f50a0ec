"""What all texts of one language have in common to an encoder, which says nothing of their topic.

Left in, it makes every German request look like every German example.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hotroute.model.encoders.base import Encoder
from hotroute.model.encoders.choice import reads_only_english
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.runtime.arrays import Floats
from hotroute.model.text.languages import is_foreign, script_of

_MOST_JUDGED = 32  # Of one domain's examples.
_LEAST_EXAMPLES = 3


def language_offsets(
    encoder: Encoder, origin: Floats, domains: Sequence[EncodedDomain]
) -> tuple[Floats, Floats]:
    """From English text at `origin` to the foreign examples of each script, and their mean shift.

    A multilingual encoder is trained to give translations one vector. Its last layer is left alone.
    """
    groups, judged = defaultdict[str, list[Floats]](list), 0
    for inputs in (domain.inputs for domain in domains):
        places = range(0, len(inputs), len(inputs) // _MOST_JUDGED + 1)
        foreign = [place for place in places if is_foreign(inputs.texts[place])]
        # Where most of a domain is foreign, so are its examples that are too short to tell.
        judged += len(foreign) if 3 * len(foreign) > 2 * len(places) else len(places)
        for place in foreign:
            groups[script_of(inputs.texts[place])].append(inputs.vectors[place])
    found = [group for group in groups.values() if len(group) >= _LEAST_EXAMPLES]
    offsets = np.array([np.mean(group, 0) - origin for group in found], np.float32)
    offsets = offsets.reshape(-1, len(origin))
    if not reads_only_english(encoder):
        offsets[:, : encoder.width] = 0
    shares = np.array([len(group) / judged for group in found], np.float32)
    return offsets[offsets.any(1)], shares @ offsets
