import io
import json
import logging

import pytest

from hotroute.service.logs import JsonFormatter, job_context, request_id


@pytest.fixture
def output():
    stream = io.StringIO()
    logger = logging.Logger("test")
    logger.addHandler(handler := logging.StreamHandler(stream))
    handler.setFormatter(JsonFormatter())
    return logger, stream


def test_lines_carry_ids_only_inside_their_request_or_job(output):
    logger, stream = output
    token = request_id.set("r1")
    with job_context("j1"):
        logger.warning("Inside %s", "a name\nwith a forged line", extra={"seconds": 2})
    request_id.reset(token)
    logger.warning("Outside")
    inside, outside = map(json.loads, stream.getvalue().splitlines())
    assert (inside["request_id"], inside["job_id"], inside["seconds"]) == ("r1", "j1", 2)
    assert set(outside) == {"time", "level", "logger", "message"}


def test_an_exception_is_logged_without_the_text_that_it_quotes(output):
    logger, stream = output
    utterance = "my pin is 1234"
    try:
        try:
            int(utterance)
        except ValueError as error:
            raise KeyError(utterance) from error
    except KeyError:
        logger.exception("Failed")
    exception = json.loads(stream.getvalue())["exception"]
    assert (exception["type"], exception["cause"]["type"]) == ("KeyError", "ValueError")
    assert "int(utterance)" in exception["cause"]["stack"][0]
    assert utterance not in stream.getvalue()
