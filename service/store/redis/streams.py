"""Streams in Redis: for each, a hash of bodies and a sorted index."""

from collections.abc import Sequence
from functools import partial

from hotroute.service.store.redis.link import RedisLink
from hotroute.service.store.redis.scripts import WRITES_IF_ROOM, reads, script, writes
from hotroute.service.store.streams import (
    PAGE_BATCHES,
    PAGE_BYTES,
    STREAMS,
    Bounds,
    Stream,
    StreamBatch,
    Streams,
    StreamStatus,
    Totals,
)

# The first argument is the stream. A member of the index is "id time count", scored by the id.
_PRELUDE = f"""
local totals, stream = P .. 'streams', ARGV[1]
local bodies, index = P .. 'stream:' .. stream, P .. 'stream:' .. stream .. ':index'
local function total(name)
  return tonumber(redis.call('HGET', totals, stream .. ' ' .. name)) or 0
end
local function grow(name, by) return redis.call('HINCRBY', totals, stream .. ' ' .. name, by) end
local function parse(member) return string.match(member, '(%S+) (%S+) (%S+)') end
local function put(id, at, count, body)
  redis.call('HSET', bodies, id, body)
  redis.call('ZADD', index, id, id .. ' ' .. at .. ' ' .. count)
  grow('count', count)
  grow('size', #body)
end
local function drop(member)
  local id, _, count = parse(member)
  grow('count', 0 - count)
  grow('size', 0 - redis.call('HSTRLEN', bodies, id))
  redis.call('HDEL', bodies, id)
  redis.call('ZREM', index, member)
end
local function trim(size)
  for _ = 1, 20 * {PAGE_BATCHES} do
    local oldest = redis.call('ZRANGE', index, 0, 0)[1]
    if not oldest then return 0 end
    local _, at = parse(oldest)
    if total('size') <= size and tonumber(at) > now - total('seconds') then return 0 end
    drop(oldest)
  end
  return 1
end
"""
_reads, _writes = partial(reads, _PRELUDE), partial(writes, _PRELUDE)

_STATUS = reads("return {string.format('%.6f', now), redis.call('HGETALL', P .. 'streams')}")

_APPEND = script(
    WRITES_IF_ROOM,
    _PRELUDE,
    """
local _, body, count, seconds, size, erasures = unpack(ARGV)
if (redis.call('HGET', totals, 'erasures') or '0') ~= erasures then return 0 end
stamp()
redis.call('HSET', totals, stream .. ' seconds', seconds)
local id = string.format('%d', grow('appended', count) - count + 1)
put(id, string.format('%.6f', now), count, body)
trim(math.max(tonumber(size), #body))
return 1
""",
)

_KEEP_FOR = writes("redis.call('HSET', P .. 'streams', ARGV[1] .. ' seconds', ARGV[2])")

_PAGE = _reads(f"""
local page, size = {{}}, 0
local below = {{'(' .. ARGV[2], '(' .. ARGV[3], 'BYSCORE', 'REV', 'LIMIT', 0, {PAGE_BATCHES}}}
for _, member in ipairs(redis.call('ZRANGE', index, unpack(below))) do
  local id, at, count = parse(member)
  local body = redis.call('HGET', bodies, id) or ''
  table.insert(page, {{id, at, count, body}})
  size = size + #body
  if size >= {PAGE_BYTES} then break end
end
return page
""")

_SHORTEN = _writes("""
for i = 2, #ARGV, 4 do
  if redis.call('HSTRLEN', bodies, ARGV[i]) ~= tonumber(ARGV[i + 1]) then return 0 end
end
for i = 2, #ARGV, 4 do
  local member = redis.call('ZRANGE', index, ARGV[i], ARGV[i], 'BYSCORE')[1]
  local id, at = parse(member)
  drop(member)
  if ARGV[i + 2] ~= '0' then put(id, at, ARGV[i + 2], ARGV[i + 3]) end
end
return 1
""")

_MARK_ERASURE = writes("""
redis.call('HINCRBY', P .. 'streams', 'erasures', 1)
redis.call('HSET', P .. 'streams', 'erased_at', string.format('%.6f', now))
""")

_CLEAR = _writes("""
redis.call('UNLINK', bodies, index)
redis.call('HDEL', totals, stream .. ' count', stream .. ' size')
""")

_EXPIRE = _writes("return trim(math.huge)")


class RedisStreams(Streams):
    def __init__(self, link: RedisLink) -> None:
        self._link = link

    def status(self) -> StreamStatus:
        now, flat = self._link.run(_STATUS)
        fields = dict(zip(map(bytes.decode, flat[::2]), map(float, flat[1::2]), strict=True))

        def totals(stream: Stream) -> Totals:
            names = ("appended", "count", "size")
            appended, count, size = (int(fields.get(f"{stream} {name}", 0)) for name in names)
            return Totals(appended, count, size, fields.get(f"{stream} seconds", 0))

        erasures, erased_at = int(fields.get("erasures", 0)), fields.get("erased_at", 0)
        return StreamStatus(
            float(now), erasures, erased_at, {name: totals(name) for name in STREAMS}
        )

    def append(
        self, stream: Stream, body: bytes, count: int, bounds: Bounds, erasures: int
    ) -> bool:
        self._link.require_durable(is_new=False)
        arguments = (memoryview(body), count, bounds.seconds, bounds.size, erasures)
        return bool(self._link.run(_APPEND, stream, *arguments, replicated=True))

    def keep_for(self, stream: Stream, seconds: float) -> None:
        self._link.run(_KEEP_FOR, stream, seconds)

    def page(self, stream: Stream, before: int, after: int = 0) -> list[StreamBatch]:
        rows = self._link.run(_PAGE, stream, before, after)
        return [StreamBatch(int(id), float(at), int(count), body) for id, at, count, body in rows]

    def shorten(self, stream: Stream, changes: Sequence[tuple[StreamBatch, StreamBatch]]) -> bool:
        arguments: list[int | memoryview] = []
        for old, new in changes:
            arguments += [old.id, len(old.body), new.count, memoryview(new.body)]
        return bool(self._link.run(_SHORTEN, stream, *arguments, replicated=True))

    def mark_erasure(self) -> None:
        self._link.run(_MARK_ERASURE, replicated=True)

    def clear(self, stream: Stream) -> None:
        self._link.run(_CLEAR, stream, replicated=True)

    def expire(self) -> None:
        for stream in STREAMS:
            while self._link.run(_EXPIRE, stream):
                pass
