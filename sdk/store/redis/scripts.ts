// All that a node does in Redis. No other command runs in the middle of a script, and only Redis's clock counts.
//
//   label, secret, last-player   strings
//   nodes        node -> { expires, load, host, port, address }. A node is alive for as long as it is here
//   commits      node -> the number of its last commit, a space, and how many of its scripts have run. It also has:
//     #epoch       a text that changes when Redis is found to have lost data
//     #joins       how many nodes have joined
//     #unfinished  the remaining commands of a commit that has failed half way, as JSON
//     #stalled     the ids of the last jobs that have blocked a node for too long
//   owners       room -> node, which counts while that is alive
//   rooms:NODE   the rooms that it has taken
//   due          the rooms that nobody has loaded, by when they have to be
//   room:NAME    its records
//   named        key -> the head record of a named object
//   named:KEY    its other records
//   holders      key -> node
//   wanted:KEY   the nodes that wait for it, in order

/** Every script starts with the prefix of the keys, that of the channels, and the node's id. */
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

/** Runs the commands of a commit, each of which follows its length. Two of them are not Redis's own. */
const APPLY = `
local OWN_COMMANDS = {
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
-- Redis cannot undo a script. So after an error the rest is kept, and no node reads or writes data until it has run.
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
 * Makes a script that only a living node can run. After its id, the node gives what it has last seen: the epoch, its
 * number among the joins, and its count of scripts. The script's own arguments start at `ARGV[7]`.
 *
 * The answer is `lost` if other nodes have taken this one for dead, `behind` if Redis has forgotten something that the
 * node has seen, or else the new count of scripts and the result of `body`.
 */
const fenced = (body: string): string => `${COMMON}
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
steps = steps + 1
local function countStep() redis.call('HSET', p .. 'commits', me, string.format('%s %d', lastCommit, steps)) end
${APPLY}
local function run() ${body}
end
return { steps, run() }`;

export const SCRIPTS = {
  label: "return redis.call('GET', ARGV[1] .. 'label')",

  /**
   * Takes the node's entry, the label that it has read, the one that it wants, a secret in case there is none, the highest
   * player id that it has seen, and 1 if the label is of an earlier format. Returns nothing if the label has changed, and
   * the milliseconds left of a lease if a node of that earlier format still has one.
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

  /** Renews the lease. Returns the nodes, and the due rooms that this one should load or place. */
  beat: fenced(`
countStep()
readNodes()
if nodes[me].expires < now then
  -- Redis itself may have been away, so the others get their time again too.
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

  /** For the watchdog of a node that is blocked. It renews the lease, or with a job's id records that job instead. */
  blocked: `${COMMON}
readNodes()
if not nodes[me] then return end
if not ARGV[4] then return renew(nodes[me]) end
local earlier = redis.call('HGET', p .. 'commits', '#stalled') or ''
redis.call('HSET', p .. 'commits', '#stalled', (earlier:sub(-1000):match(' .*') or '') .. ' ' .. ARGV[4])`,

  leave: fenced("readNodes() remove(me)"),

  nextPlayerId: fenced("countStep() return redis.call('INCR', p .. 'last-player')"),

  /** Takes a room and whether it must exist. Returns its records and the stalled jobs, or the node that has it. */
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
  -- If the player never gets to the other node, this makes that node look at the room and forget it.
  if owner ~= me then redis.call('ZADD', p .. 'due', 'NX', now + 10000, room) end
end
if owner ~= me then return { 'elsewhere', owner, cjson.encode(nodes[owner]) } end
redis.call('SADD', p .. 'rooms:' .. me, room)
redis.call('ZREM', p .. 'due', room)
return { 'here', redis.call('HGETALL', p .. 'room:' .. room), stalled or '' }`),

  /** Returns its head, its other records and how many others wait for it, or nothing if this node has to wait too. */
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

  /** Takes its number, so that one whose answer was lost is not applied twice, and its commands. */
  commit: fenced(`
local isRepeat = lastCommit == ARGV[7]
finishEarlierCommit()
lastCommit = ARGV[7]
countStep()
if not isRepeat then apply(ARGV, 8) end`),
} as const;

export type ScriptName = keyof typeof SCRIPTS;
