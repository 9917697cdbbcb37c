-- The operators and functions of the language, beside those in `int`. Each gives a value, or nil and why there is none.

local function truth(holds) return holds and 1 or 0 end

-- Compares by bytes, where Lua would ask the locale.
local function text_less(a, b)
  spend(math.min(#a, #b) / 16)
  for at = 1, math.min(#a, #b) do
    if byte(a, at) ~= byte(b, at) then return byte(a, at) < byte(b, at) end
  end
  return #a < #b
end

local function float_less(a, b) return a < b end

for class, less in pairs({ int = int.less, float = float_less, text = text_less }) do
  op[class .. "_equal"] = function(a, b) return truth(a == b) end
  op[class .. "_not_equal"] = function(a, b) return truth(a ~= b) end
  op[class .. "_less"] = function(a, b) return truth(less(a, b)) end
  op[class .. "_greater"] = function(a, b) return truth(less(b, a)) end
  op[class .. "_less_or_equal"] = function(a, b) return truth(a == b or less(a, b)) end
  op[class .. "_greater_or_equal"] = function(a, b) return truth(a == b or less(b, a)) end
end

function op.node_equal(a, b) return truth(nodes.equal(a, b)) end
function op.node_not_equal(a, b) return truth(not nodes.equal(a, b)) end
function op.negation(a) return 1 - a end

local function checked(result, a, b)
  if math.abs(result) == math.huge and math.abs(a) ~= math.huge and math.abs(b) ~= math.huge then return nil, "overflow" end
  return result
end

function float.add(a, b) return checked(a + b, a, b) end
function float.subtract(a, b) return checked(a - b, a, b) end
function float.multiply(a, b) return checked(a * b, a, b) end
function float.negate(a) return -a end

function float.divide(a, b)
  if b == 0 then return nil, "division by zero" end
  return checked(a / b, a, b)
end

-- As in Go, a NaN wins, and -0 is below 0.
function float.minimum(a, b) return (a ~= a or a < b or a == b and 1 / a < 0) and a or b end
function float.maximum(a, b) return (a ~= a or a > b or a == b and 1 / a > 0) and a or b end

function op.wrap(width, signed) return function(n) return int.wrap(n, width, signed) end end

local function go_text(v, plain)
  if float.finite(v) then return float.text(v, 64, plain) end
  return v ~= v and "NaN" or v > 0 and "+Inf" or "-Inf"
end

local function counting(which)
  return function(n)
    if int.less(n, 0) then return nil, "a negative number" end
    return (select(which, int.count_bits(n)))
  end
end

local function rounding(round)
  return function(v)
    local n = int.of_float(math.abs(v) < 2 ^ 52 and round(v) or v)
    if n then return n end
    return nil, "no integer for " .. go_text(v):gsub("^(-?%d)(%d-)0*$", function(first, rest)
      return first .. (rest == "" and "" or ".") .. rest .. "e+" .. #float.text(math.abs(v), 64) - 1
    end)
  end
end

local function from_bits(width)
  return function(n)
    if int.wrap(n, width, int.less(n, 0)) ~= n then return nil, "overflow" end
    return float.of_bits(int.wrap(n, width, false), width)
  end
end

local GO_ESCAPES = { ["00"] = "\\x00", ["07"] = "\\a", ["0b"] = "\\v" }

-- Is Go's %.40q, but that text which is not UTF-8 has all its high bytes escaped, and other text none of its characters.
local function go_quote(s)
  local function escape(code) return GO_ESCAPES[code] or "\\x" .. code end
  if text.valid(s) then return (text.quote(text.clip(s, 40)):gsub("\\u00([017]%x)", escape)) end
  local function escape_byte(c) return byte(c) < 128 and go_quote(c):sub(2, -2) or escape(text.hex(c)) end
  return '"' .. s:sub(1, 40):gsub(".", escape_byte) .. '"'
end

-- The functions, named after what they take and give where the language has several forms.

op.bitlen, op.popcount = counting(1), counting(2)
op.round, op.floor = rounding(float.round_to_even), rounding(floor)
op.f32frombits, op.f64frombits = from_bits(32), from_bits(64)
op.integer_text = int.text

function op.f16(v) return float.narrow(v, 16) end
function op.f32(v) return float.narrow(v, 32) end
function op.f32bits(v) return float.bits(v, 32) end
function op.f64bits(v) return float.bits(v, 64) end
function op.float_text(v) return go_text(v, true) end

function op.sqrt(v)
  if v < 0 then return nil, "a negative number" end
  return math.sqrt(v)
end

function op.integer_number(s)
  spend(#s)
  local n = int.parse(s)
  if n and (s:sub(1, 1) ~= "+" or int.wrap(n, 64, true) == n) then return n end
  return nil, "no integer for " .. go_quote(s)
end

function op.float_number(s)
  local word = s:lower():gsub("^[+-]", "", 1)
  if s:lower() == "nan" then return float.of_bits(int.of_halves(0x7ff80000, 1), 64) end
  if word == "inf" or word == "infinity" then return s:sub(1, 1) == "-" and -math.huge or math.huge end
  local well_formed = word:find("^[%d.]+$") or word:find("^[%d.]+e[+-]?%d+$") or word:find("^0x%S+p%S+$")
  local v = well_formed and tonumber(word:find("[ep]") and s or s .. "e0")
  if v and float.finite(v) then return v end
  return nil, "no number for " .. go_quote(s)
end

function op.join(a, b)
  spend((#a + #b) / 16)
  return a .. b
end

function op.slice(s, from, to)
  if int.within(to, 0, #s) and int.within(from, 0, to) then return s:sub(from + 1, to) end
  return nil, "no bytes from " .. int.text(from) .. " to " .. int.text(to) .. " among " .. #s
end

function op.index(s, part)
  spend(#s / 16)
  return (s:find(part, 1, true) or 0) - 1
end

function op.contains(s, part) return truth(op.index(s, part) >= 0) end

function op.lastindex(s, part)
  local at = op.index(s:reverse(), part:reverse())
  return at < 0 and at or #s - at - #part
end

function op.count(s, part)
  spend(#s / 4)
  if part == "" then return 1 + (text.valid(s) and text.latin1.units(s) or #s) end
  local count, at = 0, s:find(part, 1, true)
  while at do count, at = count + 1, s:find(part, at + #part, true) end
  return count
end
