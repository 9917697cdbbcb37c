-- Values. A node has a field, a shape, a value, and the bits from..to in its space. The value of a struct, a union or
-- a list is its children. A node that failed has no `to`, and no shape if it had no value yet.
-- One that has any of the keys copied, siblings, inner, prefix and partial is marked `unusual`.
--
-- A shape has a form: integer, bool (0 or 1), float, string, bytes, opaque, bitstring, struct, union, list, null or undecoded.

local CLASSES = { integer = "integer", bool = "bool", float = "float", string = "text", bytes = "text", opaque = "text" }

-- Shapes and fields are numbered, for the entries of tables.
nodes.numbered = {}

function nodes.field(field)
  nodes.numbered[#nodes.numbered + 1] = field
  field.number = #nodes.numbered
  return field
end

function nodes.shape(shape)
  shape.class = CLASSES[shape.form]
  shape.has_children = shape.form == "struct" or shape.form == "union" or shape.form == "list"
  shape.view = shape.view or shape.form
  return nodes.field(shape)
end

for _, form in ipairs({ "integer", "bool", "string", "bytes", "opaque", "null", "undecoded" }) do
  nodes[form] = nodes.shape({ form = form })
end
nodes.float = nodes.shape({ form = "float", width = 64 })
nodes.no_variants = nodes.shape({ form = "list" })
nodes.numbers = nodes.shape({ form = "numbers" }) -- several fields that only the tree reads
nodes.item = nodes.field({ name = "", visible = true })

-- Is the value of the null that an @omit struct gives when its field is absent. Any other null has 0.
nodes.OMITTED = 1

-- No node outlives its message, so the first ones of each are used again. That spares the garbage collector.
local MOST_SPARE = 4096
local first_spare = {}
local spare, spare_count = first_spare, 0 -- the last that this message has used; each leads to the next

function nodes.begin_message() spare = first_spare end

function nodes.begin(field)
  steps = steps - 1
  if steps < 0 then spend(0) end
  local node = spare.next
  if node then
    spare = node
    node.field, node.shape, node.value, node.from, node.to, node.space = field, false, false, pos, false, space
    if node.unusual then node.unusual, node.copied, node.siblings, node.inner, node.prefix, node.partial = nil end
    return node
  end
  node = { field = field, shape = false, value = false, from = pos, to = false, space = space }
  if spare_count < MOST_SPARE then
    spare.next, spare_count = node, spare_count + 1
    spare = node
  end
  return node
end

function nodes.constant(field, shape, value) return { field = field, shape = shape, value = value } end

-- Reads a node under a step of the path, as the last of some children.
function nodes.read(children, field, step, reader, old)
  local node = nodes.begin(field)
  children[#children + 1] = node
  level = level + 1
  path[level] = step
  reader(node, old)
  level = level - 1
  node.to = pos
  return node
end

-- Reads a value that is not kept, such as a length.
function nodes.part(reader)
  local node = nodes.begin(nodes.item)
  reader(node)
  return node
end

-- Nodes never change once they are read, so a copy shares its children. Their places are then not the copy's.
function nodes.copy(node, from)
  node.shape, node.value, node.siblings, node.copied, node.unusual = from.shape, from.value, from.siblings, true, true
end

-- Fails on a value that the dissector only shows as bytes, since what follows from it would be a guess.
function nodes.decoded(node)
  if node and node.shape == nodes.undecoded then give_up("it depends on a value that is not decoded") end
  return node
end

function nodes.integer_of(node)
  if node.shape.form ~= "integer" then give_up("it depends on a number that is not decoded") end
  return node.value
end

local function named(children, name)
  for _, child in ipairs(children or {}) do
    if child.field.name == name then return child end
  end
end

-- Siblings are the other fields of a struct that stands for this value.
function nodes.child(node, name)
  local form = nodes.decoded(node).shape.form
  return (form == "struct" or form == "union") and named(node.value, name) or named(node.siblings, name)
end

function nodes.tag(union)
  local member = union.value[1]
  return member.field.tag or member.value[1].value
end

function nodes.to_float(node)
  return node.shape.form == "float" and node.value or int.to_float(node.value)
end

-- Gives what tells a value from the others of its type, as a key of a Lua table.
function nodes.key(node)
  if not node then return 0 end
  if node.shape.form == "float" then return float.bits(node.value, 64) end
  return nodes.decoded(node).shape.class and node.value or nodes.json(node, math.huge)
end

local function compared(node)
  local kept = {}
  for _, child in ipairs(node.value) do
    if child.field.visible and not child.field.repeats then kept[#kept + 1] = child end
  end
  return kept
end

function nodes.equal(a, b)
  spend(1)
  local x, y = nodes.decoded(a).shape, nodes.decoded(b).shape
  if x.class or y.class then
    return x.class == y.class and (x == nodes.opaque) == (y == nodes.opaque) and nodes.key(a) == nodes.key(b)
  end
  if x.form ~= y.form or x == nodes.null then return x == y end
  if x.form == "bitstring" then return a.value == b.value end
  local these, those = compared(a), compared(b)
  for i, child in ipairs(these) do
    if not those[i] or child.field.name ~= those[i].field.name or not nodes.equal(child, those[i]) then return false end
  end
  return #these == #those
end

-- A bitstring's value is its bytes, and then one that counts the spare bits.
function nodes.bit_count(node) return 8 * (#node.value - 1) - byte(node.value, -1) end

local function json(node)
  local shape, value = node.shape, node.value
  local form = shape.form
  spend(type(value) == "string" and #value / 4 or 1)
  if form == "integer" then
    local name = shape.names and shape.names[value]
    return name and '"' .. name .. '"' or int.text(value)
  elseif form == "float" then
    return float.finite(value) and float.text(value, shape.width) or '"' .. float.text(value, shape.width) .. '"'
  elseif form == "bool" then
    return tostring(value == 1)
  elseif form == "string" then
    return text.quote(value)
  elseif form == "bytes" then
    return '"' .. text.hex(value) .. '"'
  elseif form == "bitstring" then
    return format('{"bits":%d,"hex":"%s"}', nodes.bit_count(node), text.hex(value:sub(1, -2)))
  elseif form == "null" then
    return "null"
  elseif type(value) == "string" then
    return '{"hex":"' .. text.hex(value) .. '"}'
  end
  local parts = {}
  for _, child in ipairs(value) do
    if child.field.visible then
      parts[#parts + 1] = (form == "list" and "" or text.quote(child.field.name) .. ":") .. json(child)
    end
  end
  return form == "list" and "[" .. concat(parts, ",") .. "]" or "{" .. concat(parts, ",") .. "}"
end

-- Gives the first characters of a value's JSON, for an error.
function nodes.json(node, most) return text.clip(json(node), most) end
