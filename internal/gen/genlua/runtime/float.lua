-- Floats of 16, 32 and 64 bits, which are all held as Lua's doubles, and the numbers that are quantized or scaled.

local function double(high, low) return (Struct.unpack("<d", Struct.pack("<I4I4", low, high))) end

local function halves(v)
  local low, high = Struct.unpack("<I4I4", Struct.pack("<d", v))
  return high, low
end

local function single(v) return (Struct.unpack("<f", Struct.pack("<f", v))) end

function float.finite(v) return v - v == 0 end

function float.round_to_even(v)
  if not (math.abs(v) < 2 ^ 52) then return v end
  local below = floor(v)
  return below + ((v - below > 0.5 or v - below == 0.5 and below % 2 == 1) and 1.0 or 0.0)
end

-- A NaN keeps its payload.
function float.of_bits(raw, width)
  if width == 64 then return double(int.halves(raw)) end
  local places, bias = 23, 127
  if width == 16 then places, bias = 10, 15 end
  local sign, fraction = floor(raw / POW2[width - 1]), raw % POW2[places]
  local exponent = floor(raw / POW2[places]) % (2 * bias + 2)
  if exponent == 2 * bias + 1 then
    fraction = fraction * POW2[52 - places]
    return double(sign * POW2[31] + 0x7ff00000 + floor(fraction / POW2[32]), fraction % POW2[32])
  end
  if exponent > 0 then fraction = fraction + POW2[places] end
  return (1 - 2 * sign) * 2 ^ (math.max(exponent, 1) - bias - places) * fraction
end

-- Gives the bits of the nearest float of a width.
function float.bits(v, width)
  local high, low = halves(v)
  if width == 64 then return int.of_halves(high, low) end
  local sign, payload = floor(high / POW2[31]) * POW2[width - 1], high % POW2[20] * 8 + floor(low / POW2[29])
  if width == 32 then
    if v ~= v and payload ~= 0 then return sign + 0x7f800000 + payload end
    return (Struct.unpack("<I4", Struct.pack("<f", v)))
  end
  if v ~= v then return sign + 0x7e00 + floor(payload / POW2[13]) % 0x200 end
  if math.abs(v) >= 65520 then return sign + 0x7c00 end
  local exponent = math.max(floor(high / POW2[20]) % 2048 - 1023, -14)
  return sign + (exponent + 14) * 1024 + floor(float.round_to_even(math.abs(v) * 2 ^ (10 - exponent)))
end

function float.narrow(v, width)
  if width == 32 and v == v then return single(v) end
  return width == 64 and v or float.of_bits(float.bits(v, width), width)
end

-- Gives the double nearest to the shortest decimal that reads back as v at its width, and that decimal.
function float.shortest(v, width)
  if not float.finite(v) then return v end
  local fewest = (width == 16 or math.abs(v) < 1e-37) and 0 or width == 32 and 5 or 14
  for places = fewest, 16 do
    local decimal = format("%." .. places .. "e", v)
    local near = tonumber(decimal)
    if float.narrow(near, width) == v then return near, decimal end
  end
end

-- Gives what pktool prints, without quotes. Plain leaves out the exponent.
function float.text(v, width, plain)
  if v ~= v then
    local raw = float.bits(v, math.max(width, 32)) -- narrowing to a half would make it quiet
    raw = int.hex(width == 16 and floor(raw / POW2[31]) * 0x8000 + floor(raw / POW2[13]) % 0x8000 or raw)
    return (raw == "0x7e00" or raw == "0x7fc00000" or raw == "0x7ff8000000000000") and "NaN" or "NaN(" .. raw .. ")"
  end
  if not float.finite(v) then return v > 0 and "Infinity" or "-Infinity" end
  local sign, first, rest, exponent = select(2, float.shortest(v, width)):match("^(-?)(%d)%p?(%d-)0*e(.*)$")
  local digits, point = first .. rest, tonumber(exponent) + 1
  if not plain and (point < -5 or point > 21) then
    return sign .. first .. (rest == "" and "" or ".") .. rest .. format("e%+d", point - 1)
  end
  if point <= 0 then return sign .. "0." .. ("0"):rep(-point) .. digits end
  if point >= #digits then return sign .. digits .. ("0"):rep(point - #digits) end
  return sign .. digits:sub(1, point) .. "." .. digits:sub(point + 1)
end

-- Every operation of a quantizer rounds to 32 bits.
function float.quantized(shape, code)
  return single(single(single(single(code) / single(shape.steps)) * shape.span) + shape.low)
end

-- Gives the digits of raw * step + offset for integers whose result passes 64 bits, by long multiplication.
local function long_sum(raw, step, offset)
  local columns = {}
  local function add(a, b)
    local x, y = int.text(a):reverse(), int.text(b):reverse()
    local sign = int.less(a, 0) == int.less(b, 0) and 1 or -1
    for i, p in x:gmatch("()(%d)") do
      for j, q in y:gmatch("()(%d)") do columns[i + j - 1] = (columns[i + j - 1] or 0) + sign * p * q end
    end
  end
  add(raw, step)
  add(offset, 1)
  for _, sign in ipairs({ 1, -1 }) do
    local digits, carry = "", 0
    for i = 1, 40 do
      carry = carry + sign * (columns[i] or 0)
      digits, carry = format("%d", carry % 10) .. digits, floor(carry / 10)
    end
    if carry == 0 then return (sign < 0 and "-" or "") .. digits end
  end
end

-- A shape with a unit has its step and its offset in whole numbers of 1/unit, and gives the double nearest to the exact decimal.
function float.scaled(shape, raw)
  local product = (type(raw) == "number" and raw or int.to_float(raw)) * shape.step
  if not shape.unit then return product + shape.offset end
  if math.abs(product) + math.abs(shape.offset) < 2 ^ 53 then return (product + shape.offset) / shape.unit end
  return tonumber(long_sum(raw, shape.step, shape.offset) .. "e-" .. #format("%.0f", shape.unit) - 1)
end

-- Gives what a reader would get if v were written as a shape.
function float.as_written(shape, v, clamps)
  if shape.steps then
    local share = single(single(single(v) - shape.low) / shape.span)
    local code = share > 0 and floor(single(single(math.min(share, 1) * single(shape.steps)) + 0.5)) or 0
    return float.quantized(shape, math.min(code, shape.steps))
  end
  if not shape.step then return float.narrow(v, shape.width) end
  local unit = shape.unit or 1
  local count = (v - shape.offset / unit) / (shape.step / unit)
  local raw = math.abs(count) < 2 ^ 48 and (count < 0 and 0 - floor(0.5 - count) or floor(count + 0.5))
  if raw and clamps then raw = int.maximum(shape.min, int.minimum(raw, shape.max)) end
  if not raw or not int.within(raw, shape.min, shape.max) then
    give_up("cannot round " .. float.text(v, 64) .. " to " .. shape.name)
  end
  return float.scaled(shape, raw)
end
