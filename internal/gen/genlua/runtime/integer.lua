-- Integers from -2^63 to 2^64-1. One nearer to zero than 2^53 is a number. Any other is a wide: a table with a sign
-- and a magnitude, of which there is one for each value, so that == works. An operation that fails gives nil and why.

local SMALL, WORD = 2 ^ 53, POW2[32]
local ZERO, ONE, TOP_BIT = UInt64.new(0, 0), UInt64.new(1, 0), UInt64.new(0, POW2[31])
local wides = setmetatable({}, { __mode = "v" })

local function join(negative, magnitude)
  local high = magnitude:higher()
  if high < POW2[21] then
    local n = high * WORD + magnitude:lower()
    return negative and 0 - n or n
  end
  if negative and TOP_BIT < magnitude then return nil, "overflow" end
  local digits = (negative and "-" or "") .. tostring(magnitude)
  local wide = wides[digits] or { negative = negative, magnitude = magnitude, digits = digits }
  wides[digits] = wide
  return wide
end

local function split(n)
  if type(n) == "table" then return n.negative, n.magnitude end
  local size = math.abs(n)
  return n < 0, UInt64.new(size % WORD, floor(size / WORD))
end

local function negated(word) return word:bnot() + ONE end

-- Gives the low 64 bits in two's complement as a UInt64, and whether the number is negative.
function int.word(n)
  local negative, magnitude = split(n)
  return negative and negated(magnitude) or magnitude, negative
end

function int.of_word(word, negative)
  if negative and word < TOP_BIT then return nil, "overflow" end
  return join(negative, negative and negated(word) or word)
end

function int.of_halves(high, low)
  if high < POW2[21] then return high * WORD + low end
  return join(false, UInt64.new(low, high))
end

function int.halves(n)
  local word = int.word(n)
  return word:higher(), word:lower()
end

function int.text(n) return type(n) == "table" and n.digits or format("%.0f", n + 0) end

function int.hex(n)
  local high, low = int.halves(n)
  return high == 0 and format("0x%x", low) or format("0x%x%08x", high, low)
end

function int.parse(digits)
  local sign, rest = digits:match("^([+-]?)(%d+)$")
  local n = rest and 0
  for at = 1, rest and #rest or 0 do
    n = n and int.multiply(n, 10)
    n = n and int.add(n, (sign == "-" and -1 or 1) * (byte(rest, at) - 48))
  end
  return n
end

function int.to_float(n)
  if type(n) == "number" then return n + 0.0 end
  local size = n.magnitude:higher() * 2 ^ 32 + n.magnitude:lower()
  return n.negative and -size or size
end

function int.of_float(v)
  if not (v >= -2 ^ 63 and v < 2 ^ 64) then return nil, "overflow" end
  local size = math.abs(v)
  return join(v < 0, UInt64.new(floor(size % 2 ^ 32), floor(size / 2 ^ 32)))
end

function int.less(a, b)
  if type(a) == "number" and type(b) == "number" then return a < b end
  local a_negative, x = split(a)
  local b_negative, y = split(b)
  if a_negative ~= b_negative then return a_negative end
  if a_negative then return y < x end
  return x < y
end

function int.within(n, low, high) return not int.less(n, low) and not int.less(high, n) end

local function add(a, b, sign)
  if type(a) == "number" and type(b) == "number" then
    local sum = a + sign * b
    if sum > -SMALL and sum < SMALL then return sum end
  end
  local a_negative, x = split(a)
  local b_negative, y = split(b)
  if sign < 0 then b_negative = not b_negative end
  if a_negative ~= b_negative then
    if x < y then return join(b_negative, y - x) end
    return join(a_negative, x - y)
  end
  if x + y < x then return nil, "overflow" end
  return join(a_negative, x + y)
end

function int.add(a, b) return add(a, b, 1) end
function int.subtract(a, b) return add(a, b, -1) end
function int.negate(a) return add(0, a, -1) end
function int.complement(a) return add(-1, a, -1) end
function int.minimum(a, b) return int.less(b, a) and b or a end
function int.maximum(a, b) return int.less(a, b) and b or a end

function int.multiply(a, b)
  if type(a) == "number" and type(b) == "number" and math.abs((a + 0.0) * b) < SMALL then return a * b + 0 end
  local a_negative, x = split(a)
  local b_negative, y = split(b)
  if x ~= ZERO and x * y / x ~= y then return nil, "overflow" end
  return join(a_negative ~= b_negative, x * y)
end

function int.remainder(a, b)
  if b == 0 then return nil, "division by zero" end
  if type(a) == "number" and type(b) == "number" then return math.fmod(a, b) + 0 end
  local negative, x = split(a)
  return join(negative, x % select(2, split(b)))
end

function int.divide(a, b)
  if b == 0 then return nil, "division by zero" end
  if type(a) == "number" and type(b) == "number" then return floor((a - math.fmod(a, b)) / b) + 0 end
  local a_negative, x = split(a)
  local b_negative, y = split(b)
  return join(a_negative ~= b_negative, x / y)
end

local function power(n) return POW2[n] or join(false, ONE:lshift(n)) end

function int.shift_left(a, count)
  if int.less(count, 0) then return nil, "a negative shift" end
  if a == 0 then return 0 end
  if int.less(63, count) then return nil, "overflow" end
  return int.multiply(a, power(count))
end

function int.shift_right(a, count)
  if int.less(count, 0) then return nil, "a negative shift" end
  if int.less(a, 0) then return int.complement(int.shift_right(int.complement(a), count)) end
  return int.less(63, count) and 0 or int.divide(a, power(count))
end

local function bitwise(name)
  local narrow = bit[name]
  return function(a, b)
    if type(a) == "number" and type(b) == "number" and a >= 0 and b >= 0 and a < WORD and b < WORD then
      return narrow(a, b) % WORD
    end
    local x, a_negative = int.word(a)
    local y, b_negative = int.word(b)
    return int.of_word(x[name](x, y), narrow(a_negative and 1 or 0, b_negative and 1 or 0) == 1)
  end
end

int.bit_and, int.bit_or, int.bit_xor = bitwise("band"), bitwise("bor"), bitwise("bxor")

function int.bit_clear(a, b) return int.bit_xor(a, int.bit_and(a, b)) end

-- Keeps the low 1 to 64 bits, as Go's conversions do.
function int.wrap(n, width, signed)
  if type(n) == "number" and width <= 52 then
    n = n % POW2[width]
    return signed and n >= POW2[width - 1] and n - POW2[width] or n
  end
  local unused = 64 - width
  local word = int.word(n):lshift(unused)
  if signed and TOP_BIT <= word then return int.of_word(word:bnot():rshift(unused):bnot(), true) end
  return join(false, word:rshift(unused))
end

-- Gives the bits that a natural number needs, and how many of them are set.
function int.count_bits(n)
  local needed, set = 0, 0
  while n ~= 0 do
    needed, set, n = needed + 1, set + int.remainder(n, 2), int.divide(n, 2)
  end
  return needed, set
end
