// The Lua scripts with which a node reads and writes Redis. A script is atomic, since Redis runs no other command in
// the middle of one. All times come from Redis's clock, so the nodes' clocks need not agree.
//
// These are the keys, each of which starts with the cluster's prefix:
//
//   label        string: the store's metadata, as JSON
//   secret       string: the secret for the tunnels between nodes
//   last-player  string: the highest player id that has been given out
//   nodes        hash: node -> { expires, lease, load, host, port, address }. A node is alive while it is listed
//   commits      hash: node -> the number of its last commit, a space, and how many of its scripts have run. Also:
//     #epoch       a text that changes when Redis is found to have lost data
//     #joins       how many times a node has joined
//     #unfinished  the remaining commands of a commit that has failed halfway, as JSON
//     #stalled     the ids of the last jobs that have blocked a node for too long
//   owners       hash: room -> node. An entry counts only while its node is alive
//   rooms:NODE   set: the rooms that the node has taken
//   due          sorted set: rooms that are not loaded, by the time at which they must be loaded
//   room:NAME    hash: the room's records
//   directory    hash: room -> its entry, which any node may read. Each change is published on the channel `directory`
//   named        hash: key -> the head record of that named object
//   named:KEY    hash: the named object's other records
//   named-index  sorted set: the keys of `named`, all with the score 0, so that Redis orders them by their bytes
//   holders      hash: key -> the node that holds that named object
//   wanted:KEY   list: the nodes that wait for the named object, in order
//   tombstones   hash: key -> the text of that tombstone
//   tombstones:order  list: the keys of the tombstones, oldest first

/**
 * The Lua code that the scripts share. Their first three arguments are the prefix of the keys, the prefix of the
 * channels, and the calling node's id. `remove` takes a node out of the cluster: its rooms become due, and its named
 * objects become free. Only a node whose own lease is valid removes expired nodes.
 */
const COMMON = `
local p, channels, me = ARGV[1], ARGV[2], ARGV[3]
local now, nodes
local function readNodes()
  local time, flat = redis.call('TIME'), redis.call('HGETALL', p .. 'nodes')
  now, nodes = time[1] * 1000 + math.floor(time[2] / 1000), {}
  for at = 1, #flat, 2 do nodes[flat[at]] = cjson.decode(flat[at + 1]) end
end
local function save(id) redis.call('HSET', p .. 'nodes', id, cjson.encode(nodes[id])) end
local function renew(entry)
  nodes[me] = entry
  entry.expires = now + entry.lease
  save(me)
end
local function remove(id)
  redis.call('HDEL', p .. 'commits', id)
  for _, room in ipairs(redis.call('SMEMBERS', p .. 'rooms:' .. id)) do redis.call('ZADD', p .. 'due', 0, room) end
  redis.call('DEL', p .. 'rooms:' .. id)
  redis.call('HDEL', p .. 'nodes', id)
  nodes[id] = nil
  local held = redis.call('HGETALL', p .. 'holders')
  for at = 1, #held, 2 do
    if held[at + 1] == id then redis.call('HDEL', p .. 'holders', held[at]) end
  end
end
local function removeExpired()
  for id, node in pairs(nodes) do
    if node.expires < now and nodes[me].expires >= now then remove(id) end
  end
end
`;

/**
 * The Lua code that runs the commands of a commit, as commands.ts lists them. It adds four commands of its own:
 * `ENTRY` sets or deletes a room's entry in the directory, `RELEASE` gives up a room, and `GIVE` passes a named object
 * to the next living node that waits for it. `TOMBSTONE` adds a tombstone, and deletes the oldest past a limit.
 */
const APPLY = `
local OWN_COMMANDS = {
  ENTRY = function(node, room, entry)
    if redis.call('HGET', p .. 'owners', room) ~= node then return end
    if redis.call('HGET', p .. 'directory', room) == (entry or false) then return end
    -- The entry changes last, so that the notification is not skipped if this command fails and runs again.
    redis.call('PUBLISH', channels .. 'directory', cjson.encode({ room, entry }))
    if entry then redis.call('HSET', p .. 'directory', room, entry) else redis.call('HDEL', p .. 'directory', room) end
  end,
  TOMBSTONE = function(key, text, limit)
    redis.call('HSET', p .. 'tombstones', key, text)
    if redis.call('RPUSH', p .. 'tombstones:order', key) <= tonumber(limit) then return end
    redis.call('HDEL', p .. 'tombstones', redis.call('LPOP', p .. 'tombstones:order'))
  end,
  RELEASE = function(node, room, wakeAt)
    if redis.call('HGET', p .. 'owners', room) ~= node then return end
    if wakeAt then redis.call('ZADD', p .. 'due', wakeAt, room) end
    redis.call('SREM', p .. 'rooms:' .. node, room)
    redis.call('HDEL', p .. 'owners', room)
  end,
  GIVE = function(node, key)
    if redis.call('HGET', p .. 'holders', key) ~= node then return end
    local heir
    repeat heir = redis.call('LPOP', p .. 'wanted:' .. key)
    until not heir or (heir ~= node and redis.call('HEXISTS', p .. 'nodes', heir) == 1)
    if not heir then return redis.call('HDEL', p .. 'holders', key) end
    redis.call('HSET', p .. 'holders', key, heir)
    redis.call('PUBLISH', channels .. 'node:' .. heir, 'given ' .. key)
  end,
}
-- Redis cannot roll a script back. So after an error the remaining commands are saved, and no node reads or writes
-- data until they have run.
local function apply(words, at)
  local isDone, failure = pcall(function()
    while at <= #words do
      local last, own = at + tonumber(words[at]), OWN_COMMANDS[words[at + 1]]
      if own then own(unpack(words, at + 2, last)) else redis.call(unpack(words, at + 1, last)) end
      at = last + 1
    end
  end)
  if isDone then return end
  local rest = {}
  for index = at, #words do rest[#rest + 1] = words[index] end
  redis.call('HSET', p .. 'commits', '#unfinished', cjson.encode(rest))
  error(failure)
end
local function finishEarlierCommit()
  if not unfinished then return end
  apply(cjson.decode(unfinished), 1)
  redis.call('HDEL', p .. 'commits', '#unfinished')
end
`;

/**
 * Makes a script that only a current member of the cluster can run. After its id, the node passes what it has last
 * seen: the epoch, its join number, and its count of scripts. The script's own arguments start at `ARGV[7]`.
 *
 * The script returns `lost` if the other nodes have removed this one, and `behind` if Redis has lost something that the
 * node has seen. Otherwise it returns the new count of scripts and the result of `body`.
 *
 * `body` must call `countStep`, unless `isCounted` is false. That suits a script that only reads, since a write would
 * make Redis sync its disk.
 */
const fenced = (body: string, { isCounted = true } = {}): string => `${COMMON}
local own, epoch, joins, unfinished, stalled =
  unpack(redis.call('HMGET', p .. 'commits', me, '#epoch', '#joins', '#unfinished', '#stalled'))
local lastCommit, steps = string.match(own or '0 0', '(%d+) (%d+)')
if epoch ~= ARGV[4] then return 'behind' end
if tonumber(joins) < tonumber(ARGV[5]) or (own and tonumber(steps) < tonumber(ARGV[6])) then
  -- Any node can hold data that Redis no longer has, so all of them must start again from what is left.
  redis.call('HSET', p .. 'commits', '#epoch', 'noticed by ' .. me)
  readNodes()
  for id in pairs(nodes) do remove(id) end
  return 'behind'
end
if not own then return 'lost' end
steps = steps + ${Number(isCounted)}
local function countStep() redis.call('HSET', p .. 'commits', me, string.format('%s %d', lastCommit, steps)) end
${APPLY}
local function run() ${body}
end
return { steps, run() }`;

export const SCRIPTS = {
  label: "return redis.call('GET', ARGV[1] .. 'label')",

  /**
   * Adds a node to the cluster. The arguments are the node's entry, the metadata that it has read, the metadata to
   * write, a secret to use if there is none yet, the highest player id that it has seen, and 1 if the stored format is
   * an older one.
   *
   * Returns the secret, the epoch and the join number. Returns nothing if the metadata has changed since it was read.
   * If a node with the older format still has a lease, returns the milliseconds left of that lease.
   */
  join: `${COMMON}
if (redis.call('GET', p .. 'label') or '') ~= ARGV[5] then return false end
readNodes()
if ARGV[9] == '1' then
  for _, node in pairs(nodes) do if node.expires >= now then return node.expires - now end end
  for id in pairs(nodes) do remove(id) end
end
redis.call('SET', p .. 'label', ARGV[6])
redis.call('SETNX', p .. 'secret', ARGV[7])
if tonumber(redis.call('GET', p .. 'last-player') or 0) < tonumber(ARGV[8]) then
  redis.call('SET', p .. 'last-player', ARGV[8])
end
redis.call('HSETNX', p .. 'commits', '#epoch', me)
redis.call('HSET', p .. 'commits', me, '0 0')
renew(cjson.decode(ARGV[4]))
return {
  redis.call('GET', p .. 'secret'),
  redis.call('HGET', p .. 'commits', '#epoch'),
  redis.call('HINCRBY', p .. 'commits', '#joins', 1),
}`,

  /**
   * The heartbeat, which renews the lease. Returns the living nodes, and the rooms that are due to be loaded and that
   * no other living node owns.
   */
  beat: fenced(`
countStep()
readNodes()
if nodes[me].expires < now then
  -- Redis itself may have been unreachable, so every other node's lease is extended too.
  for id, node in pairs(nodes) do node.expires = math.max(node.expires, now + node.lease) save(id) end
end
renew(cjson.decode(ARGV[7]))
removeExpired()
local due = {}
for _, room in ipairs(redis.call('ZRANGEBYSCORE', p .. 'due', '-inf', now, 'LIMIT', 0, 200)) do
  local owner = redis.call('HGET', p .. 'owners', room)
  if owner == me or not (owner and nodes[owner]) then due[#due + 1] = room end
end
return { cjson.encode(nodes), due }`),

  /**
   * Run by the watchdog of a blocked node. It renews the lease, or, if it is given a job's id, records that job as
   * stalled.
   */
  blocked: `${COMMON}
readNodes()
if not nodes[me] then return end
if not ARGV[4] then return renew(nodes[me]) end
local earlier = redis.call('HGET', p .. 'commits', '#stalled') or ''
redis.call('HSET', p .. 'commits', '#stalled', (earlier:sub(-1000):match(' .*') or '') .. ' ' .. ARGV[4])`,

  leave: fenced("readNodes() remove(me)"),

  nextPlayerId: fenced("countStep() return redis.call('INCR', p .. 'last-player')"),

  readTombstone: fenced("finishEarlierCommit() countStep() return redis.call('HGET', p .. 'tombstones', ARGV[7])"),

  /**
   * Takes a room. The arguments are its name, and 1 if it must exist already. A room with no living owner is assigned
   * to the node with the lowest load. Returns the room's records and the stalled jobs, or else the node that owns it.
   */
  takeRoom: fenced(`
local room = ARGV[7]
countStep()
finishEarlierCommit()
readNodes()
removeExpired()
local owner = redis.call('HGET', p .. 'owners', room)
if ARGV[8] == '1' and redis.call('EXISTS', p .. 'room:' .. room) == 0 then
  redis.call('ZREM', p .. 'due', room)
  if owner and redis.call('SISMEMBER', p .. 'rooms:' .. owner, room) == 0 then redis.call('HDEL', p .. 'owners', room) end
  return { 'here', {}, '' }
end
if not (owner and nodes[owner]) then
  owner = me
  for id, node in pairs(nodes) do if node.load < nodes[owner].load then owner = id end end
  nodes[owner].load = nodes[owner].load + 2
  save(owner)
  redis.call('HSET', p .. 'owners', room, owner)
  -- If the player never reaches the other node, this entry makes that node load the room and release it again.
  if owner ~= me then redis.call('ZADD', p .. 'due', 'NX', now + 10000, room) end
end
if owner ~= me then return { 'elsewhere', owner, cjson.encode(nodes[owner]) } end
redis.call('SADD', p .. 'rooms:' .. me, room)
redis.call('ZREM', p .. 'due', room)
return { 'here', redis.call('HGETALL', p .. 'room:' .. room), stalled or '' }`),

  /**
   * Takes a named object. Returns its head record, its other records, and the number of other nodes that wait for it.
   * If another node holds it, joins the queue, notifies the holder and returns nothing.
   */
  takeNamed: fenced(`
local key = ARGV[7]
countStep()
finishEarlierCommit()
local holder = redis.call('HGET', p .. 'holders', key)
if holder and holder ~= me and redis.call('HEXISTS', p .. 'nodes', holder) == 1 then
  if not redis.call('LPOS', p .. 'wanted:' .. key, me) then redis.call('RPUSH', p .. 'wanted:' .. key, me) end
  redis.call('PUBLISH', channels .. 'node:' .. holder, 'wanted ' .. key)
  return false
end
redis.call('HSET', p .. 'holders', key, me)
redis.call('LREM', p .. 'wanted:' .. key, 0, me)
local head = redis.call('HGET', p .. 'named', key)
return { head, head and redis.call('HGETALL', p .. 'named:' .. key) or {}, redis.call('LLEN', p .. 'wanted:' .. key) }`),

  /** Reads a part of the directory. The argument is a cursor of HSCAN, and the result is that command's answer. */
  scanDirectory: fenced(
    `
finishEarlierCommit()
return redis.call('HSCAN', p .. 'directory', ARGV[7], 'COUNT', 500)`,
    { isCounted: false },
  ),

  /**
   * Reads named objects without taking them. The arguments are the prefix, the lowest key and the most objects. Returns
   * the key, the head record and the other records of each object, and the last key that it has read if there may be
   * more. It stops after about 256 KiB, so that other nodes do not wait long. Returns nothing if the index lacks keys.
   */
  readNamed: fenced(
    `
finishEarlierCommit()
if redis.call('ZCARD', p .. 'named-index') < redis.call('HLEN', p .. 'named') then return false end
local keys = redis.call('ZRANGEBYLEX', p .. 'named-index', '[' .. ARGV[8], '(' .. ARGV[7] .. '\\255', 'LIMIT', 0, ARGV[9])
local objects, bytes = {}, 0
for at, key in ipairs(keys) do
  local head = redis.call('HGET', p .. 'named', key)
  if head then
    local records = redis.call('HGETALL', p .. 'named:' .. key)
    objects[#objects + 1] = { key, head, records }
    bytes = bytes + #head
    for _, text in ipairs(records) do bytes = bytes + #text end
  end
  if bytes > 262144 or at == tonumber(ARGV[9]) then return { objects, key } end
end
return { objects }`,
    { isCounted: false },
  ),

  /**
   * Adds some keys of named objects to the index, which format 1 did not have. The argument is a cursor of HSCAN, and the
   * result is the next one. Commits keep the index up to date meanwhile.
   */
  indexNamed: fenced(`
countStep()
finishEarlierCommit()
local cursor, flat = unpack(redis.call('HSCAN', p .. 'named', ARGV[7], 'COUNT', 500))
for at = 1, #flat, 2 do redis.call('ZADD', p .. 'named-index', 0, flat[at]) end
return cursor`),

  /**
   * Applies a batch. The arguments are the commit's number and its commands. The number keeps a commit from being
   * applied twice when its answer was lost.
   */
  commit: fenced(`
local isRepeat = lastCommit == ARGV[7]
finishEarlierCommit()
lastCommit = ARGV[7]
countStep()
if not isRepeat then apply(ARGV, 8) end`),
} as const;

export type ScriptName = keyof typeof SCRIPTS;
