import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hotroute.model.encoders.cpu import Cores


def threads_of(cores, items, at_once=1):
    seen, together = set(), threading.Barrier(at_once, timeout=30)
    cores.each(lambda _: (seen.add(threading.get_ident()), together.wait()), range(items))
    return seen


def test_single_item_does_not_change_thread():
    assert threads_of(Cores(4), 1) == {threading.get_ident()}


def test_busy_core_is_not_given_to_a_helper():
    cores, inner = Cores(2), []
    cores.each(lambda _: inner.append(threads_of(cores, 50)), [0])
    assert inner == [{threading.get_ident()}]


@pytest.mark.parametrize("failing", [0, 5])
def test_error_is_not_lost_and_costs_no_core(failing):
    cores = Cores(3)
    with pytest.raises(ZeroDivisionError):
        cores.each(lambda item: 1 / (item - failing), range(6))
    assert len(threads_of(cores, 3, at_once=3)) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives each thread a priority")
def test_helpers_do_not_keep_the_priority_of_an_earlier_caller():
    cores = Cores(2)

    def niceness_within(increment):
        seen, together = set(), threading.Barrier(2, timeout=30)
        own = os.nice(increment)
        cores.each(lambda _: (together.wait(), seen.add(os.nice(0))), range(2))
        return seen == {own}

    for increment in (5, 0, 3):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(niceness_within, increment).result()
