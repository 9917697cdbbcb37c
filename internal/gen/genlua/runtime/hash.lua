-- The hashes. Each takes bytes and gives an integer, but for md5.

local WORD = POW2[32]
local band, bor, bxor, bnot, rol, lshift, rshift = bit.band, bit.bor, bit.bxor, bit.bnot, bit.rol, bit.lshift, bit.rshift

local function word_at(s, at)
  local a, b, c, d = byte(s, at, at + 3)
  return ((d * 256 + c) * 256 + b) * 256 + a
end

-- Gives the low 32 bits of a product.
local function times(a, b)
  a = a % WORD
  return (a % 65536 * b + floor(a / 65536) * (b % 65536) * 65536) % WORD
end

function hash.bytesum(s)
  local sum = 0
  for at = 1, #s do sum = sum + byte(s, at) end
  return sum
end

function hash.fnv1a32(s)
  local sum = 2166136261
  for at = 1, #s do sum = times(bxor(sum, byte(s, at)), 16777619) end
  return sum
end

local function reverse(n, width)
  local reversed = 0
  for _ = 1, width do reversed, n = 2 * reversed + n % 2, floor(n / 2) end
  return reversed
end

local REVERSED = {}
for b = 0, 255 do REVERSED[b] = reverse(b, 8) end

-- The register is two words, with the CRC at its top. A reflected CRC is the same over reversed bytes, with the result reversed.
function hash.crc(width, poly, first, reflected, last_xor)
  local poly_high, poly_low = int.halves(int.shift_left(poly, 64 - width))
  local first_high, first_low = int.halves(int.shift_left(first, 64 - width))
  local highs, lows = {}, {}
  for b = 0, 255 do
    local high, low = lshift(b, 24), 0
    for _ = 1, 8 do
      local top = rshift(high, 31)
      high, low = bxor(lshift(high, 1), rshift(low, 31), top * poly_high), bxor(lshift(low, 1), top * poly_low)
    end
    highs[b], lows[b] = high, low
  end
  return function(s)
    local high, low = first_high, first_low
    for at = 1, #s do
      local index = bxor(rshift(high, 24), reflected == 1 and REVERSED[byte(s, at)] or byte(s, at))
      high = bxor(lshift(high, 8), highs[index])
      if width > 32 then high, low = bxor(high, rshift(low, 24)), bxor(lshift(low, 8), lows[index]) end
    end
    high, low = high % WORD, low % WORD
    if reflected == 1 then return int.bit_xor(int.of_halves(reverse(low, 32), reverse(high, 32)), last_xor) end
    return int.bit_xor(int.shift_right(int.of_halves(high, low), 64 - width), last_xor)
  end
end

hash.crc32 = hash.crc(32, 0x04c11db7, WORD - 1, 1, WORD - 1)
hash.crc32c = hash.crc(32, 0x1edc6f41, WORD - 1, 1, WORD - 1)

function hash.xxh32(s)
  local p1, p2, p3, p4, p5 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
  local function mix(sum, n, factor, turn, last) return times(rol((sum + times(n, factor)) % WORD, turn), last) end
  local sum, striped, worded = p5, #s - #s % 16, #s - #s % 4
  if striped > 0 then
    sum = 0
    for lane, value in ipairs({ p1 + p2, p2, 0, -p1 }) do
      for at = 4 * lane - 3, striped, 16 do value = mix(value, word_at(s, at), p2, 13, p1) end
      sum = sum + rol(value, ({ 1, 7, 12, 18 })[lane])
    end
  end
  sum = (sum + #s) % WORD
  for at = striped + 1, worded, 4 do sum = mix(sum, word_at(s, at), p3, 17, p4) end
  for at = worded + 1, #s do sum = mix(sum, byte(s, at), p5, 11, p1) end
  sum = times(bxor(sum, rshift(sum, 15)), p2)
  sum = times(bxor(sum, rshift(sum, 13)), p3)
  return bxor(sum, rshift(sum, 16)) % WORD
end

function hash.xxh64(s)
  local wide = UInt64.new
  local p1, p2, p3 = wide(0x85ebca87, 0x9e3779b1), wide(0x27d4eb4f, 0xc2b2ae3d), wide(0x9e3779f9, 0x165667b1)
  local p4, p5, zero = wide(0xc2b2ae63, 0x85ebca77), wide(0x165667c5, 0x27d4eb2f), wide(0, 0)
  local function long_at(at) return wide(word_at(s, at), word_at(s, at + 4)) end
  local function round(sum, n) return (sum + n * p2):rol(31) * p1 end
  local sum, striped, longs, worded = p5, #s - #s % 32, #s - #s % 8, #s - #s % 4
  if striped > 0 then
    local lanes = { p1 + p2, p2, zero, zero - p1 }
    for lane = 1, 4 do
      for at = 8 * lane - 7, striped, 32 do lanes[lane] = round(lanes[lane], long_at(at)) end
    end
    sum = lanes[1]:rol(1) + lanes[2]:rol(7) + lanes[3]:rol(12) + lanes[4]:rol(18)
    for lane = 1, 4 do sum = sum:bxor(round(zero, lanes[lane])) * p1 + p4 end
  end
  sum = sum + wide(#s, 0)
  for at = striped + 1, longs, 8 do sum = sum:bxor(round(zero, long_at(at))):rol(27) * p1 + p4 end
  for at = longs + 1, worded, 4 do sum = sum:bxor(wide(word_at(s, at), 0) * p1):rol(23) * p2 + p3 end
  for at = worded + 1, #s do sum = sum:bxor(wide(byte(s, at), 0) * p5):rol(11) * p1 end
  sum = sum:bxor(sum:rshift(33)) * p2
  sum = sum:bxor(sum:rshift(29)) * p3
  return int.of_word(sum:bxor(sum:rshift(32)), false)
end

-- Each round of MD5 has its mix, the first word that it reads, the stride to the next, and four rotations.
local MD5_ROUNDS = {
  { function(b, c, d) return bor(band(b, c), band(bnot(b), d)) end, 0, 1, { 7, 12, 17, 22 } },
  { function(b, c, d) return bor(band(d, b), band(bnot(d), c)) end, 1, 5, { 5, 9, 14, 20 } },
  { bxor, 5, 3, { 4, 11, 16, 23 } },
  { function(b, c, d) return bxor(c, bor(b, bnot(d))) end, 0, 7, { 6, 10, 15, 21 } },
}

function hash.md5(s)
  s = s .. "\128" .. ("\0"):rep((55 - #s) % 64) .. Struct.pack("<I4I4", 8 * #s, 0)
  local state = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 }
  for block = 1, #s, 64 do
    local a, b, c, d = table.unpack(state)
    for i = 0, 63 do
      local mix, first, stride, turns = table.unpack(MD5_ROUNDS[floor(i / 16) + 1])
      local sum = a + mix(b, c, d) + floor(math.abs(math.sin(i + 1)) * WORD) + word_at(s, block + (first + stride * i) % 16 * 4)
      a, b, c, d = d, (b + rol(sum % WORD, turns[i % 4 + 1])) % WORD, b, c
    end
    for i, n in ipairs({ a, b, c, d }) do state[i] = (state[i] + n) % WORD end
  end
  return Struct.pack("<I4I4I4I4", table.unpack(state))
end
