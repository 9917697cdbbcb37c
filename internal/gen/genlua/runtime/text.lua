-- Text, which is held as UTF-8.

local CHARACTER = "[^\128-\191][\128-\191]*"

local function encode(code)
  if code < 0x80 then return char(code) end
  local tail, room = "", 0x40
  repeat
    tail, code, room = char(0x80 + code % 0x40) .. tail, floor(code / 0x40), room / 2
  until code < room
  return char(0x100 - 2 * room + code) .. tail
end

local function decode(character)
  if #character == 1 then return byte(character) end
  local code = byte(character) % POW2[7 - #character]
  for at = 2, #character do code = code * 0x40 + byte(character, at) % 0x40 end
  return code
end

function text.valid(s)
  if not s:find("[\128-\255]") then return true end
  if s:find("^[\128-\191]") then return false end
  for character in s:gmatch(CHARACTER) do
    local code = #character <= 4 and decode(character)
    if not code or code > 0x10ffff or code >= 0xd800 and code < 0xe000 or encode(code) ~= character then return false end
  end
  return true
end

function text.hex(s) return (s:gsub(".", function(c) return format("%02x", byte(c)) end)) end

-- Keeps the first characters.
function text.clip(s, most)
  local count = 0
  for at in s:gmatch("()[^\128-\191]") do
    count = count + 1
    if count > most then return s:sub(1, at - 1) end
  end
  return s
end

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\b"] = "\\b", ["\f"] = "\\f", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

-- Gives a JSON string, with escapes for the controls and for what breaks a line or reorders it.
function text.quote(s)
  return '"' .. s:gsub(CHARACTER, function(character)
    local c = decode(character)
    local unsafe = c < 0x20 or c >= 0x7f and c < 0xa0 or c == 0x61c or c == 0x200e or c == 0x200f
      or c >= 0x2028 and c <= 0x202e or c >= 0x2066 and c <= 0x2069
    return ESCAPES[character] or unsafe and format("\\u%04x", c)
  end) .. '"'
end

-- The encodings. Each has the bytes of its zero, and gives text as UTF-8, or nil if it is not valid.

text.utf8 = { zero = 1, convert = function(s) return text.valid(s) and s or nil end }

local function count_characters(s) return select(2, s:gsub("[^\128-\191]", "")) end

text.latin1 = { zero = 1, units = count_characters }

function text.latin1.convert(s) return (s:gsub("[\128-\255]", function(c) return encode(byte(c)) end)) end

function text.utf16(msb)
  local function unit(s, at)
    local a, b = byte(s, at, at + 1)
    return b and (msb and a * 256 + b or b * 256 + a) or 0
  end
  local function convert(s)
    local parts, at = {}, 1
    while at < #s do
      local code = unit(s, at)
      if code >= 0xd800 and code < 0xe000 then
        at = at + 2
        local low = unit(s, at) - 0xdc00
        if code >= 0xdc00 or low < 0 or low >= 0x400 then return nil end
        code = 0x10000 + (code - 0xd800) * 0x400 + low
      end
      parts[#parts + 1], at = encode(code), at + 2
    end
    return concat(parts)
  end
  local function units(s) return count_characters(s) + select(2, s:gsub("[\240-\244]", "")) end
  return { zero = 2, convert = convert, units = units }
end

-- A named encoding knows the characters of one byte. Unless it has no others, text with another byte is undecoded.
function text.charset(zero, characters, partial)
  local function convert(s)
    local known = true
    local converted = s:gsub(".", function(c)
      known = known and characters[byte(c) + 1]
      return known
    end)
    return known and converted or nil
  end
  return { zero = zero, convert = convert, units = count_characters, partial = partial }
end
