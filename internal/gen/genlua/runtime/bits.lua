-- The bit reader. Its data ends in spare zero bytes, so that a load never runs out.

function bits.open(bytes)
  data, pos, order = bytes .. "\0\0\0\0\0", 0, LSB
  region_start, region_end, region_exact = 0, 8 * #bytes, false
end

local function need(width)
  if width > region_end - pos then
    fail("truncated", "need " .. plural(width, "bit") .. ", have " .. int.text(region_end - pos))
  end
end

-- Fails unless a count from the wire, of items of at least some bits, can fit.
function bits.need_items(count, each)
  if each == 0 or not int.less(floor((region_end - pos) / each), count) then return end
  local total = int.multiply(count, each)
  local wanted = int.text(count) .. " times " .. plural(each, "bit")
  if total and int.wrap(total, 64, true) == total then wanted = plural(total, "bit") end
  fail("truncated", "need " .. wanted .. ", have " .. int.text(region_end - pos))
end

function bits.set_order(wanted)
  if wanted == order then return end
  if pos % 8 ~= 0 then fail("check", "the bit order changes in the middle of a byte") end
  order = wanted
end

-- Gives up to 32 bits, unchecked.
local function peek(at, width, msb)
  local shift = at % 8
  local first, word = (at - shift) / 8 + 1, nil
  if msb then
    local a, b, c, d, e = byte(data, first, first + 4)
    word, shift = (((a * 256 + b) * 256 + c) * 256 + d) * 256 + e, 40 - shift - width
  elseif width <= 9 then
    local a, b = byte(data, first, first + 1)
    word = b * 256 + a
  else
    local a, b, c, d, e = byte(data, first, first + 4)
    word = (((e * 256 + d) * 256 + c) * 256 + b) * 256 + a
  end
  word = word / POW2[shift]
  return (word - word % 1) % POW2[width]
end
bits.peek = peek

-- Reads up to 32 bits in the current order.
local function take(width)
  if width > region_end - pos then need(width) end
  pos = pos + width
  return peek(pos - width, width, order)
end
bits.take = take

function bits.skip(width)
  need(width)
  pos = pos + width
end

-- Reads up to 64 bits. Swapped turns their bytes round.
function bits.unsigned(width, msb, swapped)
  if width == 0 then return 0 end
  if msb ~= order then bits.set_order(msb) end
  if width > region_end - pos then need(width) end
  if width <= 32 and not swapped then
    pos = pos + width
    return peek(pos - width, width, msb)
  end
  if swapped then
    local n = 0
    for at = 0, width - 8, 8 do n = int.add(n, int.shift_left(take(8), msb and at or width - 8 - at)) end
    return n
  end
  if msb then return int.of_halves(take(width - 32), take(32)) end
  local low = take(32)
  return int.of_halves(take(width - 32), low)
end

function bits.flag(msb) return bits.unsigned(1, msb) == 1 end

function bits.varint(msb)
  bits.set_order(msb)
  local at, n = pos, 0
  for shift = 0, 63, 7 do
    local group = take(8)
    if shift == 63 and group > 1 then fail("range", "the varint does not fit in 64 bits", at) end
    n = shift < 46 and n + group % 128 * POW2[shift] or int.add(n, int.shift_left(group % 128, shift))
    if group < 128 then return n end
  end
end

function bits.gamma(msb)
  bits.set_order(msb)
  local at, zeros = pos, 0
  while zeros <= 32 and take(1) == 0 do zeros = zeros + 1 end
  local count = zeros <= 32 and POW2[zeros] + take(zeros) - 1
  if not count or count >= POW2[32] then fail("range", "the count does not fit in 32 bits", at) end
  return count
end

-- Gives some bits as bytes, unchecked. Zeros fill the last.
function bits.slice(from, width, msb)
  local whole, spare = floor(width / 8), width % 8
  local parts = {}
  if from % 8 == 0 then
    parts[1] = data:sub(from / 8 + 1, from / 8 + whole)
  else
    spend(whole / 8)
    for i = 1, whole do parts[i] = char(peek(from + 8 * (i - 1), 8, msb)) end
  end
  if spare > 0 then parts[#parts + 1] = char(peek(from + 8 * whole, spare, msb) * (msb and POW2[8 - spare] or 1)) end
  return concat(parts)
end

function bits.bytes(width)
  bits.skip(width)
  return bits.slice(pos - width, width, order)
end

-- Fails unless what was read fills the region.
function bits.finish()
  local left = region_end - pos
  local count, unit = floor(left / 8), "byte"
  if region_exact then count, unit = left, "bit" end
  if count > 0 then fail("trailing", plural(count, unit) .. (count == 1 and " is" or " are") .. " left over") end
end

-- Fills a node from the next bits, which are there and which it must use up.
function bits.region(reader, node, width, exact)
  local outer_start, outer_end, outer_exact = region_start, region_end, region_exact
  region_start, region_end, region_exact = pos, pos + width, exact
  reader(node)
  bits.finish()
  pos, region_start, region_end, region_exact = region_end, outer_start, outer_end, outer_exact
end

-- Gives where a bit of a reversed region lies outside it.
function bits.mirrored(region, at)
  if at < region.from or at > region.to then return at end
  return math.max(region.from + region.to - 8 - at + 2 * (at % 8), region.from)
end
