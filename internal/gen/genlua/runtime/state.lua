-- What the parts of the runtime share. It runs on Lua 5.2 to 5.4, so it has no integer operators.

local int, float, text, bits, nodes, hash, op, expr = {}, {}, {}, {}, {}, {}, {}, {}
local tables, length, read, change, stmt, expand, view, wireshark = {}, {}, {}, {}, {}, {}, {}, {}

local byte, char, format, concat, floor = string.byte, string.char, string.format, table.concat, math.floor
local LSB, MSB = false, true
local POW2 = {}
for n = 0, 52 do POW2[n] = floor(2 ^ n) end

-- The reader. Positions are in bits. A region that is exact is measured in bits, so it has no spare ones.
local data, pos, order, region_start, region_end, region_exact
-- What positions count in: false for the message, a layer {outer, bytes, name, at, first} or a reversed region {outer, from, to}.
local space

local message               -- {sender, connection, members, notes, recovered, thawed, expanded, framing}
local path, level           -- the names and indexes down to the current value are path[1..level]
local depth                 -- of the structs and unions that are being read
local scopes                -- by type: its innermost frame
local item_index, previous  -- $index and $previous
local baseline              -- {node}, {zero}, {why} or NO_BASELINE
local own_from, own_to      -- the field that is being verified, which a hash reads as zeros
local steps                 -- left for this message
local attempts              -- inside each other

local NO_BASELINE, ZERO_BASELINE = {}, { zero = true }
local MOST_STEPS = 500000
local MOST_ATTEMPTS = 150 -- Lua allows 200 nested pcalls

-- Gives a count with its noun.
local function plural(count, noun)
  return int.text(count) .. " " .. noun .. (count == 1 and "" or "s")
end

local function path_text()
  local joined = ""
  for at = level, 1, -1 do
    local step = path[at]
    if type(step) == "number" then step = format("[%d]", step) end
    if step ~= "" and #joined < 4096 then
      joined = step .. ((joined == "" or joined:sub(1, 1) == "[") and "" or ".") .. joined
    end
  end
  return joined
end

-- Ends the message, or the innermost attempt, with one of pktool's errors.
local function fail(kind, why, bit)
  error({ kind = kind, path = path_text(), bit = bit or pos, message = why, space = space }, 0)
end

-- Is fail for what pktool can read and the dissector cannot.
local function give_up(why) fail("undecoded", why) end

local function spend(work)
  steps = steps - work
  if steps < 0 then give_up("the message takes more work than the dissector allows") end
end

-- Calls a function, and returns its failure, after which the reader is as it was. Lua's own errors pass through.
local function attempt(try, argument)
  if attempts >= MOST_ATTEMPTS then give_up("the nesting is too deep for Lua") end
  local was = { data, pos, order, region_start, region_end, region_exact, space, level, depth, item_index, previous }
  attempts = attempts + 1
  local ok, failure = pcall(try, argument)
  attempts = attempts - 1
  if ok then return nil end
  if type(failure) ~= "table" then error(failure, 0) end
  own_from, own_to = 0, 0
  stmt.unwind(was[9])
  data, pos, order, region_start, region_end, region_exact, space, level, depth, item_index, previous = table.unpack(was, 1, 11)
  return failure
end
