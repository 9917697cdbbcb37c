-- Expressions. Each of these makes a function that gives a node or, further down, a bare value.
-- Where that gives nil, `missing` says why: {kind, why}, and for a table's entry also its fate.

local missing

local function lacking(source) return { kind = "check", why = source .. " has no value here" } end

local function fail_missing() fail(missing.kind, missing.why) end
expr.fail_missing = fail_missing

-- Fails if what is missing is an entry that the receiver may well have had, which ?? and present do not hide.
local function fail_if_lost()
  if missing.fate == "failed" then fail_missing() end
end

function expr.need(e)
  return e() or fail_missing()
end

function expr.missing() return missing end

-- Notes why an expression has no value.
function expr.miss(why) missing = why end
local miss = expr.miss

function expr.absent(source, kind, why)
  local absent = kind and { kind = kind, why = why } or lacking(source)
  return function() missing = absent end
end

-- Expressions that give nodes.

function expr.field(source, owner, slot)
  local absent = lacking(source)
  return function() return scopes[owner][slot] or miss(absent) end
end

function expr.param(source, owner, slot)
  local absent = lacking(source)
  return function()
    local argument = scopes[owner].arguments[slot]
    if argument.shape then return argument end
    missing = argument.fate and tables.unknown(argument.source, argument.source, argument.fate) or absent
  end
end

function expr.previous()
  return previous or { shape = nodes.null, value = 0 }
end

function expr.select(source, parent, name)
  local absent = lacking(source)
  return function()
    local node = parent()
    return node and (nodes.child(node, name) or miss(absent))
  end
end

function expr.index(source, list_of, index_of, key, stored)
  local absent = lacking(source)
  if stored then
    absent = { kind = "state", why = source .. " is unknown: the list that was stored has no item with that key" }
  end
  return function()
    local list = nodes.decoded(list_of())
    local index = list and index_of()
    if not index then return nil end
    missing = absent
    if list.shape.form ~= "list" or index.shape == nodes.null then return nil end
    if not key then return type(index.value) == "number" and list.value[index.value + 1] or nil end
    spend(#list.value / 8)
    for _, item in ipairs(list.value) do
      if nodes.key(nodes.child(item, key)) == nodes.key(index) then return item end
    end
  end
end

function expr.or_node(first, second)
  return function()
    local node = first()
    if node and node.shape ~= nodes.null then return node end
    if not node then fail_if_lost() end
    return second()
  end
end

-- Gives a bare value a shape. Text that is not UTF-8 is bytes.
function expr.boxed(e, shape)
  return function()
    local value = e()
    return value and { shape = shape == nodes.string and not text.valid(value) and nodes.bytes or shape, value = value }
  end
end

-- Expressions that give bare values.

function expr.value(source, e, class)
  local absent = lacking(source)
  return function()
    local node = e()
    if not node then return nil end
    if node.shape.class == class then return node.value end
    if class == "float" and node.shape.class == "integer" then return int.to_float(node.value) end
    nodes.decoded(node)
    missing = absent
  end
end

function expr.constant(value) return function() return value end end

function expr.sender()
  return message.sender
end

function expr.item_index(source)
  local absent = lacking(source)
  return function() return item_index or miss(absent) end
end

-- Applies an operation to one, two or three operands.
function expr.apply(source, operation, first, second, third)
  return function()
    local x = first()
    local y = x and (not second or second())
    local z = y and (not third or third())
    if not z then return nil end
    local result, why = operation(x, y, z)
    return result or fail("check", why .. " in " .. source)
  end
end

function expr.or_value(first, second)
  return function()
    local value = first()
    if value then return value end
    fail_if_lost()
    return second()
  end
end

-- Is c ? a : b, for nodes too, and so && and ||.
function expr.choice(condition, first, second)
  return function()
    local holds = condition()
    if holds == 1 then return first() end
    return holds and second()
  end
end

function expr.present(e, null_counts)
  return function()
    local node = e()
    if not node then fail_if_lost() end
    return node and (node.shape ~= nodes.null or null_counts or node.field and node.field.empty) and 1 or 0
  end
end

-- Source is the operand's. The encoding is that of its type, where that is known.
function expr.length(source, e, encoding)
  local absent = lacking(source)
  return function()
    local node = nodes.decoded(e())
    if not node then return nil end
    local form, units = node.shape.form, encoding or node.shape.encoding or text.utf8
    if form == "bitstring" then return nodes.bit_count(node) end
    if form == "list" then return #node.value end
    if node.shape.class ~= "text" then return miss(absent) end
    if form == "opaque" then return floor(#node.value / (units.zero == 2 and 2 or 1)) end
    return units.units and units.units(node.value) or #node.value
  end
end

function expr.tag(source, e)
  local absent = lacking(source)
  return function()
    local node = nodes.decoded(e())
    return node and (node.shape.form == "union" and nodes.tag(node) or miss(absent))
  end
end

-- Words the values of some {source, expression}, for an error.
function expr.operands(list)
  local shown = {}
  for _, operand in ipairs(list) do
    local node = #shown < 4 and operand[2]()
    if node then shown[#shown + 1] = operand[1] .. " is " .. nodes.json(node, 60) end
  end
  return #shown == 0 and "" or " (" .. concat(shown, ", ") .. ")"
end

-- Picks a byte of text, or an item of a constant list.
function expr.pick(source, whole_of, index_of, operands)
  return function()
    local whole = whole_of()
    local index = whole and index_of()
    if not index then return nil end
    if int.within(index, 0, #whole - 1) then return type(whole) == "string" and byte(whole, index + 1) or whole[index + 1] end
    missing = { kind = "range", why = source .. " is past the end" .. expr.operands(operands) }
  end
end

function expr.sum(source, list_of, names, of_floats)
  local function add(total, node, step)
    spend(1)
    if not nodes.decoded(node) then return total end
    if node.shape.form == "list" then
      for _, item in ipairs(node.value) do total = add(total, item, step) end
      return total
    end
    if names[step] then return add(total, nodes.child(node, names[step]), step + 1) end
    if node.shape.form ~= "integer" and node.shape.form ~= "float" then return total end
    local sum = of_floats and float.add(total, nodes.to_float(node)) or not of_floats and int.add(total, node.value)
    return sum or fail("check", "overflow in " .. source)
  end
  return function()
    local list = list_of()
    return list and add(of_floats and 0.0 or 0, list, 1)
  end
end

-- Extents: {from, to, prefix, region, order, space}. A field's own length prefix lies before `from`.

-- Without an owner, e names a field inside another.
function expr.extent(e, owner, msb)
  return function()
    local node = e()
    if not node then return nil end
    local from, prefix = node.from or 0, node.field and node.field.prefixed and node.prefix or 0
    local region = owner and scopes[owner].region or region_start
    return { from = from + prefix, to = node.to or from, prefix = prefix, region = region, order = msb, space = node.space }
  end
end

-- The statements from first to last. Where branches share the name of an end, its slot says which was taken.
function expr.run(owner, first, last, first_slot, last_slot, msb)
  return function()
    local frame = scopes[owner]
    local from_seq = frame[first_slot] and frame[first_slot].field.seq or first
    local to_seq = frame[last_slot] and frame[last_slot].field.seq or last
    local extent, starts = { from = pos, to = pos, prefix = 0, region = frame.region, order = msb, space = space }, frame.starts
    for at = #starts - 1, 1, -2 do
      if starts[at] < from_seq then break end
      extent.from = starts[at + 1]
      if starts[at] > to_seq then extent.to = extent.from end
    end
    return extent
  end
end

function expr.measure(extent_of, unit)
  return function()
    local extent = extent_of()
    return extent and math.ceil((extent.to - extent.from) / unit) or 0
  end
end

function expr.offset(extent_of)
  return function()
    local extent = extent_of()
    return extent and int.divide(extent.from - extent.prefix - extent.region, 8)
  end
end

-- The bytes of an extent, for a hash. An absent field has none.
function expr.extent_bytes(source, extent_of)
  return function()
    local extent = extent_of()
    if not extent or extent.from == extent.to then return "" end
    local width = extent.to - extent.from
    if width % 8 ~= 0 then
      local ending = plural(width, "bit") .. (width == 1 and " ends" or " end")
      fail("check", "cannot hash " .. source .. ": its " .. ending .. " inside a byte (add align)")
    end
    if extent.space ~= space then give_up("cannot hash " .. source .. ", which lies in another layer") end
    local bytes = bits.slice(extent.from, width, extent.order)
    for at = math.max(own_from, extent.from) - extent.from, math.min(own_to, extent.to) - extent.from - 1 do
      local index, mask = floor(at / 8) + 1, POW2[extent.order and 7 - at % 8 or at % 8]
      bytes = bytes:sub(1, index - 1) .. char(bit.band(byte(bytes, index), 255 - mask)) .. bytes:sub(index + 1)
    end
    return bytes
  end
end

function op.number_bytes(size, big_endian)
  return function(n)
    local high, low = int.halves(n)
    local bytes = Struct.pack("<I4I4", low, high):sub(1, size)
    return big_endian and bytes:reverse() or bytes
  end
end

function expr.hash(sum, arguments)
  return function()
    local parts = {}
    for i, argument in ipairs(arguments) do
      parts[i] = argument()
      if not parts[i] then return nil end
      spend(#parts[i] / 8)
    end
    return sum(concat(parts))
  end
end

-- Evaluates what a derived field must hold.
function expr.wanted(e, node)
  own_from, own_to = node.from, node.to
  local want = e()
  own_from, own_to = 0, 0
  return want or fail_missing()
end
