"""Switches off the usage reports of the libraries that the engine loads.

A variable that is already set, such as `ORT_DISABLE_TELEMETRY=0`, is left as it is.
"""

import os

ONNX_RUNTIME = "ORT_DISABLE_TELEMETRY"
HUB = "HF_HUB_DISABLE_TELEMETRY"


def switch_off() -> None:
    """Each library reads its variable when it is imported, so this must come first."""
    for variable in (ONNX_RUNTIME, HUB):
        os.environ[variable] = os.environ.get(variable) or "1"


def is_off(variable: str) -> bool:
    """For a library that the program imported before hotroute, which must be told by a call."""
    return os.environ.get(variable, "").lower() not in ("0", "false", "no", "off")
