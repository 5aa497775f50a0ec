from hotroute.service.history.log import prepare_commit
from hotroute.service.history.manifest import replay
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.replica.follower import Follower
from hotroute.service.store import open_store
from tests.stores import edited, write


def test_a_lost_version_does_not_stand_in_for_the_one_that_took_its_number(tmp_path):
    with open_store(None, tmp_path) as store:
        first = write(store, weather="rain")
        lost = prepare_commit(first, edited(first.content, {"taxi": "ride"})[0], {})
        follower = Follower(store, encoders=None, refusal_rate=0)
        follower.live = LiveVersion(replay(first, [lost.entry]))
        second = write(store, alarm="wake")
        assert follower.serves(2)
        follower.check_store()
        assert not follower.serves(2)
        follower.live = LiveVersion(second)
        assert follower.serves(2)
