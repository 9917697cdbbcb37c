-- Readers of lists, optionals, regions and layers.

local MOST_VALUES = POW2[20]
local FEW_ITEMS = 65536 -- so many are read until the input ends, so that a cut list shows what it has

-- Gives the baseline of an item or a member, which is zero if the baseline has no such part.
function read.baseline_part(outer, key)
  if not outer.node then return outer end
  local part = type(key) == "string" and nodes.child(outer.node, key) or outer.node.shape.form == "list" and outer.node.value[key]
  return part and { node = part } or ZERO_BASELINE
end

function read.optional(inner, msb)
  return function(node)
    if not bits.flag(msb) then return read.null(node) end
    if baseline.node and baseline.node.shape == nodes.null then baseline = ZERO_BASELINE end
    inner(node)
  end
end

-- The ends of lists. Each of these makes a function that begins a list, and gives its count or else a function
-- that says before each item whether there is one. It may also give the bit that no item can pass.

function length.items(count_of, least_bits)
  return function(node, is_layer)
    local count = count_of(node, 1)
    if int.less(FEW_ITEMS, count) then bits.need_items(count, least_bits) end
    if int.less(MOST_VALUES, count) and not is_layer then
      fail("limit", "the message has more values than the limit of 1048576")
    end
    return int.minimum(count, POW2[52])
  end
end

function length.items_to_end(count_of, least_bits)
  return function(node)
    local stop = count_of(node, 1) + pos
    return function() return pos < stop and (region_exact or stop - pos >= math.min(8, least_bits)) end, stop
  end
end

function length.until_last(name)
  local function more() return not previous or (nodes.child(previous, name) or {}).value ~= 1 end
  return function() return more end
end

-- A long form of the mark that is cut short is no mark, as long as a short one would fit.
function length.until_mark(reader, least_bits, mark_of)
  local function more()
    local at, was_order, marks = pos, order, {}
    local failure = attempt(function() nodes.read(marks, nodes.item, "terminator", reader) end)
    if not failure and stmt.agrees(marks[1], expr.need(mark_of)) then return false end
    local cut = region_end - at < math.max(least_bits, 1)
    if failure and (failure.kind == "truncated" and cut or failure.kind == "limit" or failure.kind == "undecoded") then
      error(failure, 0)
    end
    pos, order = at, was_order
    return true
  end
  return function() return more end
end

local function byte_of(item, at)
  if not int.within(nodes.integer_of(item), 0, 255) then
    fail("range", "the layer gives " .. int.text(item.value) .. ", which is not a byte", at)
  end
  return char(item.value)
end

function read.list(shape, begin, item, is_layer)
  local begin_node, item_field = nodes.begin, nodes.item
  return function(node)
    local more, stop = begin(node, is_layer)
    local count = type(more) == "number" and more
    local outer_index, outer_previous, outer_baseline, items = item_index, previous, baseline, {}
    node.shape, node.value = shape, items
    item_index, previous = 0, nil
    local index = 0
    while count and index < count or not count and more() do
      local child = begin_node(item_field)
      item_index, items[index + 1], level = index, child, level + 1
      path[level] = index
      baseline = outer_baseline.node and read.baseline_part(outer_baseline, index + 1) or outer_baseline
      item(child)
      if not count and pos == child.from then fail("limit", "the item takes no bits, so the list would never end") end
      if stop and pos > stop then
        fail("truncated", "need " .. plural(pos - child.from, "bit") .. ", have " .. int.text(stop - child.from), child.from)
      end
      if is_layer then byte_of(child, child.from) end
      child.to, previous, index, level = pos, child, index + 1, level - 1
    end
    item_index, previous = outer_index, outer_previous
  end
end

-- Regions. A filler reads a node from the next bits, which are there.

function read.filler(inner, exact)
  return function(node, width) bits.region(inner, node, width, exact) end
end

function read.reversed(inner)
  return function(node, width)
    if pos % 8 ~= 0 then fail("check", "a reversed region must begin on a byte boundary") end
    spend(#data / 256)
    local forwards, first, last = data, pos / 8, (pos + width) / 8
    data = data:sub(1, first) .. data:sub(first + 1, last):reverse() .. data:sub(last + 1)
    space = { outer = space, from = pos, to = pos + width }
    bits.region(inner, node, width, false)
    data, space = forwards, space.outer
  end
end

-- Makes a filler go on after a failure, with the region as bytes: after any error for @recover, and else after what is undecoded.
function read.recovering(filler, from_errors, uses_tables)
  return function(node, width)
    local mark, recovered = tables.mark(), message.recovered
    local failure = attempt(function() filler(node, width) end)
    if not failure then return end
    local undecoded = failure.kind == "undecoded"
    if steps < 0 or failure.kind == "limit" or not (undecoded or from_errors or message.framing) then error(failure, 0) end
    tables.forget(mark)
    if undecoded then
      message.notes[#message.notes + 1] = failure
      if uses_tables then tables.distrust() end
      node.unusual = true
      node.partial = { field = node.field, shape = node.shape, value = node.value, inner = node.inner, siblings = node.siblings }
    else
      message.recovered, node.siblings = recovered or failure, nil
    end
    node.shape, node.value = undecoded and nodes.undecoded or nodes.opaque, bits.bytes(width)
  end
end

function read.region(span, filler)
  return function(node) filler(node, span(node)) end
end

function read.terminated(inner, count, msb)
  return function(node)
    local stop, found = region_end, 0
    while found < count do
      stop = stop - 1
      if stop < pos then fail("truncated", format("need %d terminating bits, have %d", count, found)) end
      spend(1 / 8)
      found = found + bits.peek(stop, 1, msb)
    end
    bits.region(inner, node, stop - pos, true)
    pos = region_end
  end
end

function read.peek(inner)
  return function(node)
    local at, was_order, mark, recovered = pos, order, tables.mark(), message.recovered
    nodes.copy(node, nodes.part(inner))
    pos, order, message.recovered = at, was_order, recovered
    tables.undo(mark)
  end
end

-- Reads a node from the bytes of a layer, which came from a position. Pktool keeps 8 bytes between layers.
function read.expanded(node, inner, bytes, name, at)
  local outer = { data, pos, order, region_start, region_end, region_exact, space }
  space = { outer = space, bytes = bytes, name = name, at = at, first = 8 * message.expanded }
  message.expanded = message.expanded + #bytes + 8
  bits.open(bytes)
  inner(node)
  bits.finish()
  data, pos, order, region_start, region_end, region_exact, space = table.unpack(outer, 1, 7)
end

function read.via(layer, inner)
  return function(node)
    local at, bytes = pos, nodes.decoded(nodes.part(layer)).value
    if type(bytes) == "table" then
      local parts = {}
      for i, item in ipairs(bytes) do parts[i] = byte_of(item, at) end
      bytes = concat(parts)
    end
    read.expanded(node, inner, bytes, "layer's bytes", at)
  end
end

function read.undecoded(why)
  return function() give_up(why) end
end

function read.failing(kind, why)
  return function() fail(kind, why) end
end
