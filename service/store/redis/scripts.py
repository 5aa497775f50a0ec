"""The Lua that makes each call atomic. Lua does not roll back, so a script checks, then writes.

A script's first line tells Redis whether to refuse it, before it starts, when memory is full.
"""

from functools import partial

from hotroute.model.state.content import FORMAT

PREFIX = "{hotroute}:"
CHANNEL = PREFIX + "changes"

READS = "#!lua flags=no-writes"
WRITES = "#!lua flags=allow-oom"
WRITES_IF_ROOM = "#!lua"

_PRELUDE = f"""
local meta = KEYS[1]
local P = string.sub(meta, 1, -5)
local format = tonumber(redis.call('HGET', meta, 'format'))
if format and format > {FORMAT} then return redis.error_reply('NEWER ' .. format) end
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

local function stamp() redis.call('HSETNX', meta, 'format', {FORMAT}) end
local function announce() redis.pcall('PUBLISH', '{CHANNEL}', '') end
local function field(name, default) return redis.call('HGET', meta, name) or default end
local function on_hold() return redis.call('ZCOUNT', P .. 'holds', now, '+inf') > 0 end
local function has_blob(hash) return redis.call('HEXISTS', P .. 'blob:' .. hash, 'chunks') == 1 end
local function touch(hash) redis.call('ZADD', P .. 'blobs', now, hash) end
local function holds_lease(id, token)
  return redis.call('HGET', P .. 'job:' .. id, 'token') == token
end
local function read_job(id)
  local job = redis.call('HMGET', P .. 'job:' .. id, 'body', 'token', 'device', 'progress')
  if not job[1] then return false end
  local tries = redis.call('SCARD', P .. 'tries:' .. id)
  return {{id, job[1], job[2] and 1 or 0, tries, job[3] or '', job[4] or '0'}}
end
"""

CATALOG = """
local records, own = P .. 'routers', P .. 'routers:meta'
local micros = time[1] * 1e6 + time[2]
local function index(name) return P .. 'routers:' .. name end
local function whole(number) return string.format('%.0f', number) end
local function flat(...) return table.concat(redis.call('ZRANGE', ...), ' ') end
local function next_mark()
  local mark = whole(math.max(micros, (tonumber(redis.call('HGET', own, 'mark')) or 0) + 1))
  redis.call('HSET', own, 'mark', mark)
  return mark
end
"""

_PUT_CHUNKS = """
stamp()
for i = 1, #ARGV, 4 do
  local hash, number, count = ARGV[i], tonumber(ARGV[i + 1]), tonumber(ARGV[i + 2])
  touch(hash)
  redis.call('HSET', P .. 'blob:' .. hash, number, ARGV[i + 3])
  -- The count marks the blob as complete. A failover may have lost an earlier chunk.
  if redis.call('HLEN', P .. 'blob:' .. hash) >= count then
    redis.call('HSET', P .. 'blob:' .. hash, 'chunks', count)
  end
end
"""


_IF_OPEN = f"""
if P ~= '{PREFIX}' and not field('open', false) then return redis.error_reply('NOROUTER here') end
"""


def script(flags: str, *parts: str, if_open: bool = True) -> str:
    """Its first key is a router's `meta`, and `P` is the prefix of that router's keys."""
    return flags + _PRELUDE + (_IF_OPEN if if_open else "") + "".join(parts)


reads, writes = partial(script, READS), partial(script, WRITES)


PUT_CHUNKS = script(WRITES_IF_ROOM, _PUT_CHUNKS)
PUT_CHUNKS_IN_RESERVE = writes(_PUT_CHUNKS)

MARK = writes("redis.call('HINCRBY', meta, 'waits', 1) return field('revision', false)")

READ_FORMAT = reads("return format or 0")

RAISE_FORMAT = writes("""
if not format or format >= tonumber(ARGV[1]) then return end
for id, body in pairs(cjson.decode(ARGV[2])) do
  redis.call('HSET', P .. 'job:' .. id, 'body', body)
end
redis.call('HSET', meta, 'format', ARGV[1])
redis.call('HINCRBY', meta, 'revision', 1)
""")

HEAD = reads("return {field('first', 0), field('version', 0), field('digest', '')}")

ENTRIES = reads("""
local entries = {}
local first = math.max(tonumber(ARGV[1]), tonumber(field('first', 1)))
for version = first, math.min(tonumber(ARGV[2]), tonumber(field('version', 0))) do
  local record = redis.call('HGET', P .. 'log', version)
  if record then
    local digest = redis.call('HGET', P .. 'digests', version) or ''
    local checkpoint = redis.call('HGET', P .. 'checkpoints', version) or ''
    table.insert(entries, {version, digest, record, checkpoint})
  end
end
return entries
""")

APPLY = script(
    WRITES,
    CATALOG,
    """
local change = cjson.decode(ARGV[1])
local lease = change.if_lease
if change.if_revision and change.if_revision ~= tonumber(field('revision', 0)) then return 0 end
if change.if_digest and change.if_digest ~= field('digest', '') then return 0 end
if lease and not holds_lease(lease.job, lease.token) then return 0 end
for _, hash in ipairs(change.needs) do
  if not has_blob(hash) then return hash end
end

stamp()
redis.call('HINCRBY', meta, 'revision', 1)
for _, hash in ipairs(change.needs) do touch(hash) end
for _, entry in ipairs(change.entries) do
  redis.call('HSET', P .. 'log', entry.version, entry.record)
  redis.call('HSET', P .. 'digests', entry.version, entry.digest)
  if entry.checkpoint ~= '' then
    redis.call('HSET', P .. 'checkpoints', entry.version, entry.checkpoint)
  end
  redis.call('HSETNX', meta, 'first', entry.version)
  redis.call('HSET', meta, 'version', entry.version, 'digest', entry.digest)
end
for _, job in ipairs(change.jobs) do
  local key, list = P .. 'job:' .. job.id, job.lane == cjson.null and 'ended' or job.lane
  local old = redis.call('HGET', key, 'list')
  if old == 'ended' and list == 'ended' then
    redis.call('HSET', key, 'body', job.body)
  else
    if old then redis.call('ZREM', P .. 'jobs:' .. old, job.id) end
    redis.call('DEL', key, P .. 'tries:' .. job.id)
    redis.call('HSET', key, 'body', job.body, 'list', list, 'key', job.key)
    redis.call('ZADD', P .. 'jobs:' .. list, redis.call('HINCRBY', meta, 'position', 1), job.id)
    if job.key ~= '' then redis.call('HSET', P .. 'keys', job.key, job.id) end
  end
end
for name, value in pairs(change.counts) do
  redis.call('HINCRBYFLOAT', P .. 'counts', name, value)
end
if ARGV[2] ~= '' then redis.call('ZADD', index('work'), next_mark(), ARGV[2]) end
announce()
return 1
""",
)

# Ids come back joined, since a client parses one string far faster than ten thousand.
QUEUE = reads("""
local reply = {field('revision', 0), string.format('%.6f', now)}
for _, list in ipairs(ARGV) do
  table.insert(reply, table.concat(redis.call('ZRANGE', P .. 'jobs:' .. list, 0, -1), '\\n'))
end
return reply
""")

JOBS = reads("""
local jobs = {}
for _, id in ipairs(ARGV) do
  local job = read_job(id)
  if job then table.insert(jobs, job) end
end
return jobs
""")

LEASE = writes("""
local lane, token, seconds, device = unpack(ARGV)
local last, free = lane == 'ordered' and 0 or 255, nil
for _, id in ipairs(redis.call('ZRANGE', P .. 'jobs:' .. lane, 0, last)) do
  local held = redis.call('HMGET', P .. 'job:' .. id, 'token', 'expires')
  if held[1] == token then
    free = id
    break
  end
  if not free and (tonumber(held[2]) or 0) <= now then free = id end
end
if not free then return false end
redis.call('HSET', P .. 'job:' .. free, 'token', token, 'expires', now + seconds, 'device', device)
redis.call('SADD', P .. 'tries:' .. free, token)
return read_job(free)
""")

RENEW = writes("""
local id, token, seconds, progress = unpack(ARGV)
if not holds_lease(id, token) then return 0 end
redis.call('HSET', P .. 'job:' .. id, 'expires', now + seconds, 'progress', progress)
return 1
""")

RELEASE = writes("""
local id, token = unpack(ARGV)
redis.call('SREM', P .. 'tries:' .. id, token)
if holds_lease(id, token) then
  redis.call('HDEL', P .. 'job:' .. id, 'token', 'expires')
  announce()
end
""")

HOLD = writes("""
redis.call('ZADD', P .. 'holds', now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', P .. 'holds', '-inf', now)
""")

CUT = writes("""
local first, digest, checkpoint = unpack(ARGV)
if on_hold() or redis.call('HGET', P .. 'digests', first) ~= digest then return 0 end
if not has_blob(checkpoint) then return checkpoint end
touch(checkpoint)
redis.call('HSET', P .. 'checkpoints', first, checkpoint)
for version = tonumber(field('first')), first - 1 do
  for _, name in ipairs({'log', 'digests', 'checkpoints'}) do
    redis.call('HDEL', P .. name, version)
  end
end
redis.call('HSET', meta, 'first', first)
return 1
""")

SWEEP = writes("""
if on_hold() then return 0 end
local swept = 0
for i = 2, #ARGV do
  local touched = redis.call('ZSCORE', P .. 'blobs', ARGV[i])
  if touched and tonumber(touched) < tonumber(ARGV[1]) then
    redis.call('DEL', P .. 'blob:' .. ARGV[i])
    swept = swept + redis.call('ZREM', P .. 'blobs', ARGV[i])
  end
end
return swept
""")

FORGET = writes("""
for _, id in ipairs(ARGV) do
  if redis.call('ZREM', P .. 'jobs:ended', id) == 1 then
    local key = redis.call('HGET', P .. 'job:' .. id, 'key') or ''
    if redis.call('HGET', P .. 'keys', key) == id then redis.call('HDEL', P .. 'keys', key) end
    redis.call('DEL', P .. 'job:' .. id)
  end
end
""")
