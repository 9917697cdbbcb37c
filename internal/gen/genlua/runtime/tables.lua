-- The schema's tables: Lua tables nested by scope and key.
--
-- Wireshark reads every packet once in order, and then any of them again. So only the first reading uses the tables.
-- It logs each answer that they give, and a later reading is given those answers in turn.

local FAILED = {} -- stands for what a failed message stored or deleted, or would have
local UNREAD = {} -- is the answer for what the undecoded part of a message may have stored
local entries     -- by table and scope
local restarts    -- by connection, and under "" for the capture: how often its entries had to be dropped
local logs        -- by message
local log, logged, replaying
local journal     -- {holder, key, old, is_level} for each change of this message

function tables.reset() entries, logs, restarts = {}, {}, {} end

function tables.begin_message(key, again)
  replaying, journal, logged = again, {}, 0
  log = again and logs[key] or {}
end

function tables.end_message(key)
  if not replaying and logged > 0 then logs[key] = log end
end

-- Drops all the entries that an undecoded part may have changed.
function tables.distrust()
  if replaying then return end
  for _, scope in ipairs({ message.connection, "" }) do restarts[scope] = (restarts[scope] or 0) + 1 end
end

local function answer(ask, keys)
  logged = logged + 1
  if not replaying then log[logged] = ask(keys) or keys.restarted and UNREAD or false end
  if log[logged] == UNREAD then give_up("it needs a table's entry that an undecoded part may have stored") end
  return log[logged]
end

-- An entry is kept as a string, since Wireshark needs all of them until it closes the file.

local function freeze(node, parts)
  spend(1)
  local value, kind = node.value, type(node.value)
  local field, shape = (node.field or nodes.item).number, node.shape.number
  if kind == "number" then
    parts[#parts + 1] = Struct.pack("<I3I3Bd", field, shape, 0, value)
  elseif kind == "string" or value.digits then
    local bytes = kind == "string" and value or value.digits
    spend(#bytes / 16)
    parts[#parts + 1] = Struct.pack("<I3I3Bd", field, shape, kind == "string" and 1 or 2, #bytes) .. bytes
  else
    parts[#parts + 1] = Struct.pack("<I3I3Bd", field, shape, 3, #value)
    for _, child in ipairs(value) do freeze(child, parts) end
  end
  return parts
end

local function thaw(frozen, at)
  spend(1)
  local field, shape, kind, value, after = Struct.unpack("<I3I3Bd", frozen, at)
  local node = { field = nodes.numbered[field], shape = nodes.numbered[shape], value = value }
  if kind == 3 then
    node.value = {}
    for i = 1, value do node.value[i], after = thaw(frozen, after) end
  elseif kind > 0 then
    local bytes = frozen:sub(after, after + value - 1)
    node.value, after = kind == 1 and bytes or int.parse(bytes), after + value
  end
  return node, after
end

-- Evaluates the keys of Table[...]. The first says whose table it is, and the nodes of the others are in `given`.
local function keys_of(entry)
  local definition = entry.table
  local scope = definition.scope == "capture" and "" or message.connection
  local sender = definition.scope == "direction" and message.sender or 0
  local name = concat({ definition.id, scope, sender, restarts[scope] or 0 }, " ")
  local keys = { name, given = {}, restarted = restarts[scope] }
  for i, argument in ipairs(entry.keys) do
    local node = argument()
    if not node then return nil end
    if node.shape == nodes.null then return expr.absent(entry.sources[i])() end
    keys[i + 1], keys.given[i] = nodes.key(node), node
  end
  return keys
end

local function need_keys(entry) return keys_of(entry) or expr.fail_missing() end

-- Gives what lies under some keys, or FAILED if they lead through that.
local function find(keys, count)
  local found = entries
  for i = 1, count or #keys do
    if found == nil or found == FAILED then break end
    found = found[keys[i]]
  end
  return found
end

local function set(holder, key, value, is_level)
  journal[#journal + 1] = { holder, key, holder[key], is_level }
  holder[key] = value
end

local function put(keys, value)
  if replaying then return end
  local holder = entries
  for i = 1, #keys - 1 do
    if not holder[keys[i]] then set(holder, keys[i], {}, true) end
    holder = holder[keys[i]]
    if holder == FAILED then return end
  end
  set(holder, keys[#keys], value)
end

-- Gives one value to each entry under some keys. In a table that is copied, all under its first keys are one entry.
local function replace(definition, keys, value)
  if replaying then return end
  local whole = definition.first_keys and #keys - 1 <= definition.first_keys and definition.first_keys or definition.keys
  local function visit(holder, key, count)
    if holder == nil or holder == FAILED or holder[key] == nil then return end
    if count == whole then return set(holder, key, value) end
    for inner in pairs(holder[key]) do visit(holder[key], inner, count + 1) end
  end
  visit(find(keys, #keys - 1), keys[#keys], #keys - 1)
end

function tables.mark() return #journal end

-- Makes unknown what was stored or deleted since a mark.
function tables.forget(mark)
  for at = mark + 1, #journal do
    local holder, key, _, is_level = table.unpack(journal[at], 1, 4)
    if not is_level then set(holder, key, FAILED) end
  end
end

function tables.undo(mark)
  for at = #journal, mark + 1, -1 do
    local holder, key, old = table.unpack(journal[at], 1, 3)
    holder[key], journal[at] = old, nil
  end
end

function tables.unknown(name, source, fate)
  local why = "no message that was read stored it, or it has been forgotten"
  if fate == "failed" then why = "the last message that was to change it failed" end
  return { kind = "state", why = name .. " is unknown: " .. why, source = source, fate = fate }
end

local function miss_entry(entry, keys, found)
  local shown = {}
  for i, node in ipairs(keys.given) do shown[i] = nodes.json(node, 60) end
  local name = #shown > 0 and entry.table.name .. "[" .. concat(shown, ", ") .. "]" or entry.source
  expr.miss(tables.unknown(name, entry.source, found == FAILED and "failed" or "never stored"))
end

function tables.lookup(entry)
  return function()
    local keys = keys_of(entry)
    if not keys then return nil end
    local found = answer(find, keys)
    if type(found) ~= "string" then return miss_entry(entry, keys, found) end
    message.thawed[found] = message.thawed[found] or thaw(found, 1)
    return message.thawed[found]
  end
end

function tables.store(entry, value_of)
  return function()
    local frozen = concat(freeze(expr.need(value_of), {}))
    put(need_keys(entry), frozen)
  end
end

function tables.delete(entry)
  return function() replace(entry.table, need_keys(entry), nil) end
end

-- Makes unknown what a statement would have stored or deleted.
function tables.unreached(entry, deletes)
  return function()
    if deletes then return replace(entry.table, need_keys(entry), FAILED) end
    put(need_keys(entry), FAILED)
  end
end

-- Gives how many entries lie in a group, and how many of them are unknown.
local function count_entries(group)
  if type(group) == "string" or group == FAILED then return 1, group == FAILED and 1 or 0 end
  local all, failed = 0, 0
  for _, inner in pairs(group) do
    local more, more_failed = count_entries(inner)
    all, failed = all + more, failed + more_failed
  end
  return all, failed
end

local function counts_of(keys)
  local group = find(keys) or #keys == 1 and not keys.restarted and {}
  return group and (group == FAILED and FAILED or { count_entries(group) })
end

-- Gives some first keys, and how many entries under them are unknown. It fails if all of them are.
local function need_group(entry)
  local keys = need_keys(entry)
  local counts = answer(counts_of, keys)
  if not counts or counts == FAILED then
    miss_entry(entry, keys, counts)
    expr.fail_missing()
  end
  spend(counts[1] / 4)
  return keys, counts[2]
end

local function clone(group)
  if type(group) == "string" or group == FAILED then return group end
  local copy = {}
  for key, inner in pairs(group) do copy[key] = clone(inner) end
  return copy
end

-- If there is nothing to copy, the target becomes unknown, as does all that a failed statement was to store.
function tables.copy(entry, source)
  return function()
    local keys = source and need_group(source)
    put(need_keys(entry), keys and not replaying and clone(find(keys) or {}) or {})
  end
end

function tables.world(entry)
  return function()
    if select(2, need_group(entry)) > 0 then
      fail("state", "an entry of " .. entry.source .. " is unknown: the last message that was to change it failed")
    end
  end
end
