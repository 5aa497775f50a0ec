"""The catalog in Redis: a hash of records and a sorted set for each index, beside `default`."""

import uuid
from collections.abc import Sequence
from functools import partial

from hotroute.service.store.catalog import (
    ANY,
    DEFAULT,
    HIDDEN,
    INDEXES,
    MOST_DUE,
    Catalog,
    Index,
    Marks,
)
from hotroute.service.store.redis.link import RedisLink, batches
from hotroute.service.store.redis.scripts import CATALOG, reads, writes

_reads, _writes = partial(reads, CATALOG), partial(writes, CATALOG)

_GET = _reads("return redis.call('HMGET', records, unpack(ARGV))")

_NAMES = _reads("return table.concat(redis.call('HKEYS', records), ' ')")

_SWAP = _writes(f"""
local name, old, new, id = unpack(ARGV)
if (redis.call('HGET', records, name) or '') ~= old then return 0 end
stamp()
redis.call('HINCRBY', meta, 'revision', 1)
redis.call('HSETNX', own, 'id', id)
local mark = next_mark()
if new == '' then
  redis.call('HDEL', records, name)
  for each in string.gmatch('{" ".join(INDEXES)}', '%a+') do
    redis.call('ZREM', index(each), name)
  end
  redis.call('ZADD', index('changed'), mark, '{ANY}')
else
  redis.call('HSET', records, name, new)
  for i = 5, #ARGV do redis.call('ZADD', index(ARGV[i]), mark, name) end
end
announce()
return 1
""")

_MARK = _writes(f"""
local delay = tonumber(ARGV[2])
for i = 3, #ARGV do
  if ARGV[i] == '{DEFAULT}' or redis.call('HEXISTS', records, ARGV[i]) == 1 then
    for each in string.gmatch(ARGV[1], '%a+') do
      if delay == 0 then
        redis.call('ZADD', index(each), next_mark(), ARGV[i])
      else
        redis.call('ZADD', index(each), 'LT', whole(micros + delay * 1e6), ARGV[i])
      end
    end
  end
end
if delay == 0 then announce() end
""")

_MOVE = _writes("""
local which, name, mark, delay = unpack(ARGV)
if tonumber(redis.call('ZSCORE', index(which), name)) ~= tonumber(mark) then return 0 end
if delay == '' then
  redis.call('ZREM', index(which), name)
else
  redis.call('ZADD', index(which), whole(micros + delay * 1e6), name)
end
return 1
""")

_SINCE = _reads("""
local id, mark = unpack(redis.call('HMGET', own, 'id', 'mark'))
local later = flat(index(ARGV[1]), '(' .. ARGV[2], '+inf', 'BYSCORE', 'WITHSCORES')
return {id or '', mark or '0', later}
""")

_DUE = _reads(f"""
local before = whole(micros - ARGV[2] * 1e6)
return flat(index(ARGV[1]), '-inf', before, 'BYSCORE', 'LIMIT', 0, {MOST_DUE}, 'WITHSCORES')
""")

_MARKS = _reads("return redis.call('ZMSCORE', index(ARGV[1]), unpack(ARGV, 2))")


class RedisCatalog(Catalog):
    def __init__(self, link: RedisLink) -> None:
        self._link = link

    def get(self, names: Sequence[str]) -> list[str]:
        pages = (self._link.run(_GET, *some, replicated=True) for some in batches(names))
        return [(record or b"").decode() for page in pages for record in page]

    def names(self) -> list[str]:
        names = self._link.run(_NAMES).decode().split()
        return sorted(name for name in names if not name.startswith(HIDDEN))

    def swap(self, name: str, old: str, new: str, also: Sequence[Index] = ()) -> bool:
        arguments = (name, old, new, uuid.uuid4().hex, "changed", *also)
        return bool(self._link.run(_SWAP, *arguments, replicated=True))

    def mark(self, indexes: Sequence[Index], names: Sequence[str], delay: float = 0) -> None:
        for some in batches(names):
            self._link.run(_MARK, " ".join(indexes), delay, *some, replicated="work" in indexes)

    def move(self, index: Index, name: str, mark: int, delay: float | None) -> bool:
        return bool(self._link.run(_MOVE, index, name, mark, "" if delay is None else delay))

    def since(self, index: Index, mark: int) -> Marks:
        catalog, newest, names = self._link.run(_SINCE, index, mark)
        return Marks(catalog.decode(), int(newest), _pairs(names))

    def due(self, index: Index, age: float = 0) -> dict[str, int]:
        return _pairs(self._link.run(_DUE, index, age))

    def marks(self, index: Index, names: Sequence[str]) -> list[int]:
        pages = (self._link.run(_MARKS, index, *some) for some in batches(names))
        return [int(float(mark or 0)) for page in pages for mark in page]


def _pairs(flat: bytes) -> dict[str, int]:
    words = flat.decode().split()
    return {name: int(float(mark)) for name, mark in zip(words[::2], words[1::2], strict=True)}
