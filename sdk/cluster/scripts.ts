// All that a node does in Redis. Each script is atomic, and Redis's clock is the only one that counts.
//
//   label, secret, last-player   strings
//   nodes        node -> { expires, load, host, port, address }. A node is alive for as long as it is here
//   commits      node -> the number of its last commit
//   owners       room -> node, which counts while that is alive
//   rooms:NODE   the rooms that it has taken
//   due          the rooms that nobody has loaded, by when they have to be
//   room:NAME    its records
//   named        key -> value
//   holders      key -> node
//   wanted:KEY   the nodes that wait for it, in order

/** Every script gets the keys' prefix and the node. One that has been taken for dead can do nothing any more. */
const FENCE = `
local p, me = ARGV[1], ARGV[2]
local last = redis.call('HGET', p .. 'commits', me)
if not last then return 'lost' end
`;

const NODES = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local nodes, flat = {}, redis.call('HGETALL', p .. 'nodes')
for at = 1, #flat, 2 do nodes[flat[at]] = cjson.decode(flat[at + 1]) end
local function save(id) redis.call('HSET', p .. 'nodes', id, cjson.encode(nodes[id])) end
local function bury(id)
  for _, room in ipairs(redis.call('SMEMBERS', p .. 'rooms:' .. id)) do redis.call('ZADD', p .. 'due', 0, room) end
  redis.call('DEL', p .. 'rooms:' .. id)
  redis.call('HDEL', p .. 'nodes', id)
  redis.call('HDEL', p .. 'commits', id)
  nodes[id] = nil
end
local function buryExpired()
  for id, node in pairs(nodes) do
    if node.expires < now and nodes[me].expires >= now then bury(id) end
  end
end
`;

export const SCRIPTS = {
  /** Takes the node's entry, the label that it has read, the one that it wants, and a secret in case there is none. */
  join: `
local p, me = ARGV[1], ARGV[2]
if (redis.call('GET', p .. 'label') or '') ~= ARGV[4] then return false end
${NODES}
redis.call('SET', p .. 'label', ARGV[5])
redis.call('SETNX', p .. 'secret', ARGV[6])
redis.call('HSET', p .. 'commits', me, 0)
nodes[me] = cjson.decode(ARGV[3])
nodes[me].expires = now + nodes[me].lease
save(me)
return redis.call('GET', p .. 'secret')`,

  /** Renews the lease. Returns the nodes, and the due rooms that this one should load or place. */
  beat: `${FENCE}${NODES}
if nodes[me].expires < now then
  -- Redis itself may have been away, so the others get their time again too.
  for id, node in pairs(nodes) do node.expires = math.max(node.expires, now + node.lease) save(id) end
end
nodes[me] = cjson.decode(ARGV[3])
nodes[me].expires = now + nodes[me].lease
save(me)
buryExpired()
local due = {}
for _, room in ipairs(redis.call('ZRANGEBYSCORE', p .. 'due', '-inf', now, 'LIMIT', 0, 200)) do
  local owner = redis.call('HGET', p .. 'owners', room)
  if owner == me or not (owner and nodes[owner]) then due[#due + 1] = room end
end
return { cjson.encode(nodes), due }`,

  leave: `${FENCE}${NODES} bury(me)`,

  /** Takes a room and whether it must exist. Returns its records, or the node that has it. */
  takeRoom: `${FENCE}${NODES}
local room = ARGV[3]
buryExpired()
local owner = redis.call('HGET', p .. 'owners', room)
local exists = redis.call('EXISTS', p .. 'room:' .. room) == 1
if ARGV[4] == '1' and not exists then
  redis.call('ZREM', p .. 'due', room)
  return { 'here', {} }
end
if not (owner and nodes[owner]) then
  owner = me
  for id, node in pairs(nodes) do if node.load < nodes[owner].load then owner = id end end
  nodes[owner].load = nodes[owner].load + 2
  save(owner)
  redis.call('HSET', p .. 'owners', room, owner)
end
if owner ~= me then return { 'elsewhere', owner, cjson.encode(nodes[owner]) } end
redis.call('SADD', p .. 'rooms:' .. me, room)
redis.call('ZREM', p .. 'due', room)
return { 'here', redis.call('HGETALL', p .. 'room:' .. room) }`,

  /** Returns its value and how many others wait for it, or nothing if this node has to wait too. */
  takeNamed: `${FENCE}
local key = ARGV[3]
local holder = redis.call('HGET', p .. 'holders', key)
if holder and holder ~= me and redis.call('HEXISTS', p .. 'nodes', holder) == 1 then
  if not redis.call('LPOS', p .. 'wanted:' .. key, me) then redis.call('RPUSH', p .. 'wanted:' .. key, me) end
  redis.call('PUBLISH', p .. 'node:' .. holder, 'wanted ' .. key)
  return false
end
redis.call('HSET', p .. 'holders', key, me)
redis.call('LREM', p .. 'wanted:' .. key, 0, me)
return { redis.call('HGET', p .. 'named', key), redis.call('LLEN', p .. 'wanted:' .. key) }`,

  /** Takes its number, so that one whose answer was lost is not applied twice, and commands, each after its length. */
  commit: `${FENCE}
if tonumber(last) >= tonumber(ARGV[3]) then return 'done' end
redis.call('HSET', p .. 'commits', me, ARGV[3])
local function giveUp(key)
  if redis.call('HGET', p .. 'holders', key) ~= me then return end
  local heir
  repeat heir = redis.call('LPOP', p .. 'wanted:' .. key)
  until not heir or (heir ~= me and redis.call('HEXISTS', p .. 'nodes', heir) == 1)
  if not heir then return redis.call('HDEL', p .. 'holders', key) end
  redis.call('HSET', p .. 'holders', key, heir)
  redis.call('PUBLISH', p .. 'node:' .. heir, 'given ' .. key)
end
local at = 4
while at <= #ARGV do
  local length = tonumber(ARGV[at])
  if ARGV[at + 1] == 'GIVE' then giveUp(ARGV[at + 2]) else redis.call(unpack(ARGV, at + 1, at + length)) end
  at = at + length + 1
end
return 'done'`,
} as const;
