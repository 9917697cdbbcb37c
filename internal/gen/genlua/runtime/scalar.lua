-- Readers of numbers and text. Each of these makes a function that gives a node its shape and its value.

local unsigned = bits.unsigned

function read.null(node) node.shape, node.value = nodes.null, 0 end

local function ranged(node, shape, width, low, high, msb)
  local at = pos
  local value = unsigned(width, msb, shape.swapped)
  if shape.signed then
    value = width > 0 and int.wrap(value, width, true) or 0
  else
    value = low == 0 and value or int.add(low, value)
    if not value or int.less(high, value) then
      local range = shape.varies and ", which is " .. int.text(low) .. " to " .. int.text(high) or ""
      fail("range", (value and int.text(value) or "the value") .. " is outside " .. shape.name .. range, at)
    end
  end
  node.shape, node.value = shape, value
end

-- Reads a bool, or an integer of a fixed width. The usual ones take a short way, as long as nothing is wrong.
function read.integer(shape, width, low, high, msb)
  local peek, signed, modulus = bits.peek, shape.signed, POW2[width]
  local usual = width <= 32 and not shape.swapped and type(low) == "number" and type(high) == "number"
  return function(node)
    if usual and order == msb and pos + width <= region_end then
      local raw = peek(pos, width, msb)
      local value = not signed and low + raw or raw > high and raw - modulus or raw
      if value <= high then
        node.shape, node.value, pos = shape, value, pos + width
        return
      end
    end
    ranged(node, shape, width, low, high, msb)
  end
end

function read.sizable(shape, width_of, msb)
  return function(node)
    local width = expr.need(width_of)
    if not int.within(width, 0, 64) then
      fail("range", "the width of " .. shape.name .. " is " .. int.text(width) .. ", which is outside 0 to 64")
    end
    ranged(node, shape, width, 0, shape.max, msb)
  end
end

function read.bounded(shape, low_of, high_of, msb)
  return function(node)
    local low, high = expr.need(low_of), expr.need(high_of)
    if not int.within(high, low, shape.max) then
      fail("range", shape.name .. " is int(" .. int.text(low) .. ", " .. int.text(high) .. "), which is not a range of i64")
    end
    ranged(node, shape, int.count_bits(int.subtract(high, low)), low, high, msb)
  end
end

function read.varint(shape, msb)
  return function(node)
    local value = bits.varint(msb)
    if shape.signed then
      local half = int.divide(value, 2)
      value = int.remainder(value, 2) == 1 and int.complement(half) or half
    end
    node.shape, node.value = shape, value
  end
end

function read.integral(reader)
  return function(node)
    reader(node)
    nodes.integer_of(node)
  end
end

function read.enum(shape, integer)
  return function(node)
    local at = pos
    integer(node)
    if not shape.open and not shape.names[node.value] then
      node.shape = nil
      fail("range", int.text(node.value) .. " is not a member of " .. shape.name, at)
    end
    node.shape = shape
  end
end

function read.scaled(shape, integer)
  return function(node)
    integer(node)
    node.shape, node.value = shape, float.scaled(shape, node.value)
  end
end

function read.float(shape, msb)
  return function(node) node.shape, node.value = shape, float.of_bits(unsigned(shape.width, msb, shape.swapped), shape.width) end
end

function read.quantized(shape, width, msb)
  return function(node)
    local code = unsigned(width, msb)
    if code > shape.steps then
      fail("range", format("step %.0f is past the last of %s, which is %.0f", code, shape.name, shape.steps), pos - width)
    end
    node.shape, node.value = shape, float.quantized(shape, code)
  end
end

function read.quaternion(shape, fields, component, width, msb)
  local middle = 2 ^ (width - 1) - 1
  return function(node)
    local at, largest, axes, squares = pos, unsigned(2, msb) + 1, {}, 0.0
    for axis, field in ipairs(fields) do
      axes[axis] = nodes.begin(field)
      if axis ~= largest then
        local code = unsigned(width, msb)
        axes[axis].value = (code - middle) / (math.sqrt(2) * middle)
        squares = code > 2 * middle and math.huge or squares + axes[axis].value * axes[axis].value
      end
      axes[axis].to = pos
    end
    if squares > 1.001 then fail("range", "no unit quaternion has these three components", at) end
    axes[largest].value = math.sqrt(math.max(1 - squares, 0.0))
    for _, axis in ipairs(axes) do axis.shape, axis.value = component, float.narrow(axis.value, component.width) end
    node.shape, node.value = shape, axes
  end
end

-- Pktool looks codes up by their first bits and then three at a time, and calls the bits cut short if those are not all there.
function read.symbol(shape, codes, first_bits, msb)
  local root = {}
  for symbol, code in ipairs(codes) do
    local branch = root
    for at = 1, #code do
      local digit = byte(code, at) - 48
      branch[digit] = branch[digit] or at == #code and symbol - 1 or {}
      branch = branch[digit]
    end
  end
  return function(node)
    bits.set_order(msb)
    local at, branch = pos, root
    while type(branch) == "table" and pos < region_end do branch = branch[bits.take(1)] end
    if type(branch) ~= "number" then
      local looked_at = first_bits + 3 * math.ceil(math.max(pos - at - first_bits, 0) / 3)
      if branch or at + looked_at > region_end then
        fail("truncated", format("the %d-bit rest is no whole code", region_end - at), at)
      end
      fail("range", "these bits begin no code", at)
    end
    node.shape, node.value = shape, branch
  end
end

-- A capture has no side table, so only null and an empty run can be read.
function read.variant(is_run, msb)
  return function(node)
    local at, index = pos, bits.varint(msb)
    if index == 0 then return read.null(node) end
    local count = is_run and bits.varint(msb) or 1
    if index ~= 1 or count ~= 0 then
      local last = int.of_word(int.word(int.subtract(index, 1)) + int.word(count), false)
      fail("state", "variant " .. int.text(int.maximum(index, last)) .. " is unknown: the side table has 0", at)
    end
    node.shape, node.value = nodes.no_variants, {}
  end
end

-- Lengths. Each of these makes a function that gives a count of units of some bits, for a node.

local function natural(count, at)
  if int.less(count, 0) then fail("range", "the length " .. int.text(count) .. " is negative", at) end
  return count
end

function length.prefixed(reader)
  return function(node)
    local at = pos
    local count = natural(nodes.part(reader).value, at)
    node.prefix, node.unusual = node.prefix or pos - at, true
    return count
  end
end

function length.counted(count_of)
  return function() return natural(expr.need(count_of), pos) end
end

function length.to_end(bytes_of)
  return function(_, unit)
    local kept = natural(expr.need(bytes_of), pos)
    bits.need_items(kept, 8)
    return floor((region_end - pos - 8 * kept) / unit)
  end
end

-- Spans. Each of these makes a function that gives the bits of a text or a region.

function length.span(count_of, unit)
  return function(node)
    local count = count_of(node, unit)
    bits.need_items(count, unit)
    return count * unit
  end
end

function length.to_zero(zero, unit_name, msb)
  return function()
    bits.set_order(msb)
    for at = pos, region_end - 8 * zero, 8 * zero do
      spend(1 / 8)
      if bits.peek(at, 8 * zero, msb) == 0 then return at + 8 * zero - pos end
    end
    local left = plural(floor((region_end - pos) / 8), "byte")
    fail("truncated", "no zero " .. unit_name .. " ends the string within the " .. left .. " left")
  end
end

function length.padding(size_of, extent_of)
  return function()
    local size, from = expr.need(size_of), region_start
    if not int.within(size, 1, POW2[25]) then fail("range", "cannot pad to a multiple of " .. int.text(size) .. " bytes") end
    if extent_of then
      local extent = expr.need(extent_of)
      from = extent.from - extent.prefix
    end
    return (from - pos) % (8 * size)
  end
end

local function bytes_of(node, span, msb)
  local width = span(node)
  if width > 0 then bits.set_order(msb) end
  return bits.bytes(width), width
end

function read.bytes(shape, span, msb)
  return function(node) node.shape, node.value = shape, bytes_of(node, span, msb) end
end

function read.bitstring(shape, span, msb)
  return function(node)
    local bytes, width = bytes_of(node, span, msb)
    node.shape, node.value = shape, bytes .. char(-width % 8)
  end
end

function read.padding(shape, span)
  return function(node)
    local width = span(node)
    bits.skip(width)
    node.shape, node.value = shape, bits.slice(pos - width + width % 8, width - width % 8, order)
  end
end

local function before_zero(bytes, size)
  local zero = ("\0"):rep(size)
  for at = 1, #bytes, size do
    if bytes:sub(at, at + size - 1) == zero then return bytes:sub(1, at - 1) end
  end
  return bytes
end

function read.string(shape, span, ends_at_zero, msb)
  local encoding = shape.encoding
  return function(node)
    local bytes = bytes_of(node, span, msb)
    if ends_at_zero then bytes = before_zero(bytes, encoding.zero) end
    spend(#bytes / 8)
    local converted = encoding.convert(bytes)
    node.shape, node.value = converted and shape or encoding.partial and nodes.undecoded or nodes.opaque, converted or bytes
  end
end
