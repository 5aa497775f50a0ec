"""The names of a version's parts. They are part of the stored format."""

# Of the base.
ENCODER = "encoder"
ENCODER_WEIGHTS = "encoder_weights"

# Of the base and of each domain: the served weights, and those trained without probes.
SERVED = "served"
SHADOW = "shadow"

# Of each domain.
DEFINITION = "definition"
EXEMPLARS = "exemplars"
OTHER_VECTORS = "other_vectors"

# Of what is shared.
CALIBRATION = "calibration"
