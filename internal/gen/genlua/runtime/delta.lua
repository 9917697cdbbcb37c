-- Deltas, as pktool's docs/wire-formats.md lays them out. A change is a reader that is also given the old node.

local function delta(node, old, reader, msb)
  if bits.flag(msb) then return reader(node, old) end
  nodes.copy(node, old)
end

-- Gives a baseline the shape of its delta. A table may hold it as the shape of whatever was stored.
local function fit(old, shape)
  if not shape or old.shape == shape or old.shape == nodes.null or old.shape == nodes.opaque then return old end
  local value = nodes.decoded(old).value
  if shape.form == "integer" and not int.within(value, shape.min, shape.max) then
    local range = int.text(shape.min) .. " to " .. int.text(shape.max)
    fail("state", "the baseline does not fit: " .. int.text(value) .. " is outside " .. shape.name .. ", which is " .. range)
  elseif shape.form == "float" then
    value = float.as_written(shape, nodes.to_float(old))
  elseif shape.form == "list" then
    value = {}
    for i, item in ipairs(old.value) do value[i] = fit(item, shape.item) end
  elseif shape.form == "struct" or shape.form == "union" then
    give_up("the baseline is not of the type " .. shape.name)
  end
  return nodes.constant(old.field, shape, value)
end

function read.delta(shape, zero_of, reader, msb)
  return function(node)
    if baseline.why then fail("state", "the baseline " .. baseline.why) end
    if not baseline.zero and not baseline.node then
      fail("state", "the baseline is unknown: give the record a baseline, or name one with from")
    end
    delta(node, baseline.zero and zero_of() or fit(baseline.node, shape), reader, msb)
  end
end

function read.copy(node_of)
  return function(node) nodes.copy(node, node_of()) end
end

function change.flip(node, old) node.shape, node.value = old.shape, 1 - old.value end

function change.struct(routine)
  return function(node, old) read.struct(routine, node, nil, nodes.decoded(old)) end
end

-- A field that the baseline lacks, as it took another branch, comes in its plain form.
function change.field(field, plain, reader, msb)
  return function(node, frame)
    local olds = frame.old.value
    for i = 1, #olds do
      if olds[i].field == field then return delta(node, olds[i], reader, msb) end
    end
    plain(node)
  end
end

function change.optional(plain, reader, msb)
  return function(node, old)
    if not bits.flag(msb) then return read.null(node) end
    if old.shape == nodes.null then return plain(node) end
    reader(node, old)
  end
end

local function check_keys(items, key)
  local seen = {}
  for i, item in ipairs(items) do
    local value = nodes.child(item, key)
    if seen[nodes.key(value)] then
      level = level + 1
      path[level] = i - 1
      fail("range", "the key " .. (value and nodes.json(value, 60) or "null") .. " is repeated")
    end
    seen[nodes.key(value)] = true
  end
end

local function reordered(items, msb)
  local placed, taken = {}, {}
  while #placed < #items do
    local at, first = pos, bits.gamma(msb)
    for place = first, first + bits.gamma(msb) do
      if place >= #items or taken[place] then
        fail("range", "the delta's order places item " .. int.text(place) .. ", which is missing or already placed", at)
      end
      placed[#placed + 1], taken[place] = items[place + 1], true
    end
  end
  return placed
end

-- Counts is the shape of the lengths that the list may have.
function change.list(shape, counts, plain, reader, least_bits, key, msb)
  return function(node, old)
    local begin, olds, passed, items = pos, nodes.decoded(old).value, 0, {}
    node.shape, node.value = shape, items
    while true do
      local at, kept = pos, bits.gamma(msb)
      if kept > #olds - passed then
        local left = int.text(#olds - passed)
        fail("range", "the delta keeps " .. plural(kept, "item") .. ", but the baseline has " .. left .. " left", at)
      end
      for i = passed + 1, passed + kept do nodes.read(items, nodes.item, #items, nodes.copy, olds[i]) end
      passed = passed + kept + 1
      if passed > #olds then break end
      if not bits.flag(msb) then nodes.read(items, nodes.item, #items, reader, olds[passed]) end
    end
    local added = bits.gamma(msb)
    bits.need_items(added, least_bits)
    for _ = 1, added do nodes.read(items, nodes.item, #items, plain) end
    if not int.within(#items, counts.min, counts.max) or counts.names and not counts.open and not counts.names[#items] then
      fail("range", "the delta gives " .. plural(#items, "item") .. ", which " .. shape.name .. " cannot hold", begin)
    end
    if not key then return end
    check_keys(items, key)
    if bits.flag(msb) then node.value = reordered(items, msb) end
  end
end
