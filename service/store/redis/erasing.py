"""The scripts that create, measure and erase one router's keys. None needs to scan Redis."""

from hotroute.service.store.redis.scripts import WRITES_IF_ROOM, reads, script, writes
from hotroute.service.store.streams import STREAMS

_WHOLE_KEYS = (
    *("log", "digests", "checkpoints", "keys", "counts", "holds", "streams"),
    *(f"stream:{stream}{end}" for stream in STREAMS for end in ("", ":index")),
)

CREATE = script(WRITES_IF_ROOM, "stamp() redis.call('HSET', meta, 'open', 1)", if_open=False)

SEAL = writes("redis.call('DEL', meta)", if_open=False)

ERASE_SOME = writes(
    f"""
local function erase(list, kinds)
  local members = redis.call('ZRANGE', P .. list, 0, 255)
  for _, member in ipairs(members) do
    for _, kind in ipairs(kinds) do redis.call('UNLINK', P .. kind .. member) end
    redis.call('ZREM', P .. list, member)
  end
  return #members
end
local erased = erase('blobs', {{'blob:'}})
for _, list in ipairs({{'ordered', 'background', 'ended'}}) do
  erased = erased + erase('jobs:' .. list, {{'job:', 'tries:'}})
end
for key in string.gmatch('{" ".join(_WHOLE_KEYS)}', '%S+') do redis.call('UNLINK', P .. key) end
return erased
""",
    if_open=False,
)

MEASURE = reads("""
local size, hashes = 0, redis.call('ZRANGE', P .. 'blobs', ARGV[1], ARGV[1] + 255)
for _, hash in ipairs(hashes) do
  local key = P .. 'blob:' .. hash
  for number = 0, (tonumber(redis.call('HGET', key, 'chunks')) or 0) - 1 do
    size = size + redis.call('HSTRLEN', key, number)
  end
end
return {#hashes, size}
""")
