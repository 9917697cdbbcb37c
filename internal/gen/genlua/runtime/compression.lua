-- Compressed data. An expander reads its format from the reader, and appends bytes to `out`. It fails without a place.

local take = bits.take

local function damaged(why) fail("range", why) end

local function repeat_earlier(out, distance, count)
  if distance == 0 or distance > #out then damaged("it repeats bytes from before its start") end
  spend(count / 4)
  for at = #out + 1, #out + count do out[at] = out[at - distance] end
end

local function take_bytes(out, count)
  bits.need_items(count, 8)
  for at = #out + 1, #out + count do out[at] = char(take(8)) end
end

-- Gives a reader of the canonical Huffman code in which symbol i has lengths[first + i] bits.
local function huffman(lengths, first, count)
  local symbols, code, used = {}, 0, 0
  spend(count / 4)
  for width = 1, 15 do
    code = 2 * code
    for symbol = 0, count - 1 do
      if lengths[first + symbol] == width then symbols[POW2[width] + code], code, used = symbol, code + 1, used + 1 end
    end
  end
  if code ~= POW2[15] and used > 0 and not (used == 1 and symbols[2]) then damaged("a block's code is not a prefix code") end
  return function()
    local key = 1
    for _ = 1, 15 do
      key = 2 * key + take(1)
      if symbols[key] then return symbols[key] end
      if used <= 1 then break end
    end
    damaged("some bits are no code")
  end
end

local FIXED_LENGTHS = {}
for symbol = 0, 319 do
  FIXED_LENGTHS[symbol] = symbol < 144 and 8 or symbol < 256 and 9 or symbol < 280 and 7 or symbol < 288 and 8 or 5
end
local LENGTH_ORDER = { 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15 }

local function dynamic_codes()
  local literals, distances, given = take(5) + 257, take(5) + 1, {}
  if literals > 286 or distances > 30 then damaged("a block has too many codes") end
  for i = 1, take(4) + 4 do given[LENGTH_ORDER[i]] = take(3) end
  local next_length, lengths = huffman(given, 0, 19), {}
  while #lengths < literals + distances do
    local width, count = next_length(), 1
    if width == 16 then
      width, count = lengths[#lengths], 3 + take(2)
    elseif width > 16 then
      width, count = 0, width == 17 and 3 + take(3) or 11 + take(7)
    end
    if not width or #lengths + count > literals + distances then damaged("a block's code lengths repeat too far") end
    for _ = 1, count do lengths[#lengths + 1] = width end
  end
  return huffman(lengths, 1, literals), huffman(lengths, 1 + literals, distances)
end

-- Deflate's lengths and distances come in groups of symbols, and each group has one more extra bit.
local function with_extra_bits(symbol, group)
  if symbol < 2 * group then return symbol end
  local extra = floor(symbol / group) - 1
  return (group + symbol % group) * POW2[extra] + take(extra)
end

local function coded_block(out, next_literal, next_distance)
  while true do
    spend(1 / 4)
    local symbol = next_literal()
    if symbol == 256 then return end
    if symbol < 256 then
      out[#out + 1] = char(symbol)
    else
      if symbol > 285 then damaged("a length has no meaning") end
      local count, distance = symbol == 285 and 258 or 3 + with_extra_bits(symbol - 257, 4), next_distance()
      if distance > 29 then damaged("a distance has no meaning") end
      repeat_earlier(out, 1 + with_extra_bits(distance, 2), count)
    end
  end
end

function expand.deflate(out)
  repeat
    local last, kind = take(1), take(2)
    if kind == 0 then
      take(-pos % 8)
      local count = take(16)
      if count + take(16) ~= 0xffff then damaged("a block's two lengths differ") end
      take_bytes(out, count)
    elseif kind == 1 then
      coded_block(out, huffman(FIXED_LENGTHS, 0, 288), huffman(FIXED_LENGTHS, 288, 32))
    elseif kind == 2 then
      coded_block(out, dynamic_codes())
    else
      damaged("a block is of no known kind")
    end
  until last == 1
  take(-pos % 8)
end

function expand.zlib(out)
  local header = bits.unsigned(16, LSB, true)
  if header % 31 ~= 0 or floor(header / 256) % 16 ~= 8 or header >= 0x8000 then damaged("its header is wrong") end
  if header % 64 >= 32 and bits.unsigned(32, LSB, true) ~= 1 then damaged("it needs a dictionary") end
  expand.deflate(out)
  local low, high = 1, 0
  for _, c in ipairs(out) do
    low = (low + byte(c)) % 65521
    high = (high + low) % 65521
  end
  if bits.unsigned(32, LSB, true) ~= high * 65536 + low then damaged("its checksum is wrong") end
end

function expand.gzip(out)
  bits.skip(80)
  if data:sub(1, 3) ~= "\31\139\8" then damaged("its header is wrong") end
  local function flagged(flag) return bit.band(byte(data, 4), flag) ~= 0 end
  if flagged(4) then bits.skip(8 * take(16)) end
  for _, text_flag in ipairs({ 8, 16 }) do
    while flagged(text_flag) and take(8) ~= 0 do spend(1 / 4) end
  end
  if flagged(2) and hash.crc32(data:sub(1, pos / 8)) % 65536 ~= take(16) then damaged("its header is wrong") end
  expand.deflate(out)
  local sum, size = take(32), take(32)
  if sum ~= hash.crc32(concat(out)) or size ~= #out then damaged("its checksum is wrong") end
end

function expand.lz4(out)
  if data:sub(1, 4) == "\4\34\77\24" then give_up("it is an LZ4 frame") end
  local function extended(count)
    local more = count == 15 and 255
    while more == 255 do
      more = take(8)
      count = count + more
    end
    return count
  end
  while pos < region_end do
    local matched, literals = take(4), take(4)
    take_bytes(out, extended(literals))
    if pos == region_end and matched == 0 then return end
    repeat_earlier(out, take(16), 4 + extended(matched))
  end
end

-- Makes a filler. Data that ends itself is given the rest of its region.
function read.compressed(name, inner, ends_itself, msb)
  return function(node, width)
    bits.set_order(msb)
    local at, out, size = pos, {}, nil
    local outer = { data, region_start, region_end, region_exact }
    local failure = attempt(function()
      bits.open(bits.slice(pos, width, msb))
      expand[name](out)
      size = pos
    end)
    pos, order, data, region_start, region_end, region_exact = at, msb, table.unpack(outer, 1, 4)
    local subject = "the " .. name .. " data "
    if not failure and size < width and not ends_itself then
      fail("trailing", subject .. format("is whole, but %d bytes follow its end", (width - size) / 8))
    elseif not failure then
      pos = at + size
      return read.expanded(node, inner, concat(out), "decompressed data", at)
    elseif failure.kind == "undecoded" then
      give_up(failure.message)
    elseif failure.kind == "truncated" and ends_itself then
      fail("truncated", subject .. "does not end within the " .. plural(width / 8, "byte") .. " left")
    end
    fail("range", subject .. "is damaged: " .. (failure.kind == "truncated" and "unexpected EOF" or failure.message))
  end
end
