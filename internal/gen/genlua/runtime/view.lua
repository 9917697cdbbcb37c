-- Wireshark's tree. A view is a filter field, and a field of the schema has one for each kind of value that it can hold.

local MOST_ITEMS = 200000 -- Wireshark refuses a tree of a million
local SOURCE_ITEMS = 500  -- what a tab of bytes counts as
local MOST_LEVELS = 300

local root, visible, tvb, offset, items_left

view.fields = {}

-- Gives those names of an enum that Wireshark can take.
local function small_names(names)
  local small = {}
  for value, name in pairs(names or {}) do
    if type(value) == "number" then small[value] = name end
  end
  return next(small) and small or nil
end

-- Kind is one of Wireshark's field types, in lower case.
function view.new(kind, filter, name, description, names)
  local field
  if kind:find("int") then
    field = ProtoField[kind](filter, name, base.DEC, small_names(names), nil, description)
  else
    field = ProtoField.new(name, filter, ftypes[kind:upper()], nil, base.NONE, nil, description)
  end
  view.fields[#view.fields + 1] = field
  return { field = field, kind = kind }
end

function view.begin_message(tree, buffer, first)
  root, visible, tvb, offset, items_left = tree, tree.visible, buffer, first, MOST_ITEMS
end

local function wanted(shown)
  if shown.asked_for ~= message then shown.asked_for, shown.wanted = message, visible or root:referenced(shown.field) end
  return shown.wanted
end

function view.wants(field)
  for _, shown in pairs(field.views or {}) do
    if wanted(shown) then return true end
  end
  return false
end

local function new_source(bytes, name)
  items_left = items_left - SOURCE_ITEMS
  return ByteArray.new(bytes, true):tvb(name)
end

-- Gives the buffer of a node's bits, its first byte's place in that, their bounds, and whether it is a layer.
local function locate(node)
  local from, to, within = node.from, node.to or node.from, node.space
  while within and not within.bytes do
    local width = to - from
    if from >= within.from and to <= within.to then
      from = width > 0 and from % 8 + width <= 8 and bits.mirrored(within, from) or within.from + within.to - to
    end
    to, within = from + width, within.outer
  end
  if not within then return tvb, offset, from, to, false end
  within.tvb = within.tvb or new_source(within.bytes, (within.name:gsub("^.", string.upper)))
  return within.tvb, 0, from, to, true
end

local function bytes_range(node)
  local buffer, first, from, to = locate(node)
  local start = floor(from / 8)
  return buffer(first + start, to > from and math.ceil(to / 8) - start or 0)
end

local function bits_label(node)
  local _, _, from, to, in_layer = locate(node)
  local suffix = in_layer and " of the layer]" or "]"
  if not node.to then return format("  [from bit %d%s", from, suffix) end
  if to - from > 1 then return format("  [bits %d-%d%s", from, to - 1, suffix) end
  return to > from and format("  [bit %d%s", from, suffix) or "  [no bits]"
end

-- Wireshark takes a field's bytes for as long as its range is, so bytes that do not lie in the packet get a tab.
local function add_bytes(parent, shown, place, bytes)
  local buffer, first, from, to = locate(place)
  local range = 8 * #bytes <= to - from and buffer(first + floor(to / 8) - #bytes, #bytes)
  return parent:add(shown.field, range or new_source(bytes, "Computed bytes")(), bytes)
end

local function add_integer(parent, shown, range, value)
  if shown.kind == "uint64" then
    value = int.word(value)
  elseif shown.kind == "int64" then
    local high, low = int.halves(value)
    value = Int64.new(low, high)
  end
  return parent:add(shown.field, range, value)
end

local function fits(shown, value)
  return shown.kind:sub(-2) ~= "64" or int.wrap(value, 64, shown.kind == "int64") == value
end

-- Adds a node's own item. What its field has no view for goes under a general one, with the field's name in its label.
local function add(parent, node, shown, name, place)
  local form, value = node.shape.form, node.value
  if form == "null" and not shown then return parent:add(bytes_range(place), name .. ": null") end
  if form == "opaque" or form == "undecoded" or form == "bytes" and not shown then
    return add_bytes(parent, view.bytes, place, value):prepend_text(name .. ": ")
  end
  if not shown or form == "integer" and not fits(shown, value) then
    return parent:add(view.json.field, bytes_range(place), nodes.json(node, math.huge)):prepend_text(name .. ": ")
  end
  if form == "bytes" then return add_bytes(parent, shown, place, value) end
  if form == "bitstring" then
    return add_bytes(parent, shown, place, value:sub(1, -2)):append_text(" (" .. plural(nodes.bit_count(node), "bit") .. ")")
  end
  local range = bytes_range(place)
  if form == "integer" then return add_integer(parent, shown, range, value) end
  if form == "union" then return add_integer(parent, shown, range, nodes.tag(node)) end
  if form == "list" then return parent:add(shown.field, range, #value):append_text(#value == 1 and " item" or " items") end
  if form == "bool" then return parent:add(shown.field, range, value == 1) end
  if form == "string" then return parent:add(shown.field, range, (value:gsub("%z", "\226\144\128"))) end
  if form ~= "float" then return parent:add(shown.field, range) end
  -- A narrow float is the decimal that pktool prints, so that a filter can name it. Wireshark's own label has 15 digits.
  if node.shape.width < 64 then value = float.shortest(value, node.shape.width) end
  local item = parent:add(shown.field, range, value)
  if visible and tonumber(format("%.15g", value)) ~= value then item:set_text(name .. ": " .. float.text(node.value, node.shape.width)) end
  return item
end

local HAS_CHILDREN = { struct = true, union = true, list = true }

local show

-- The children of a copy take no bits, and stand at its place.
local function show_children(parent, node, field, place, levels)
  local form, siblings = node.shape and node.shape.form, node.siblings
  if siblings and (HAS_CHILDREN[form] or not form) then
    for _, sibling in ipairs(siblings) do show(parent, sibling, sibling.field, place, levels) end
  end
  if node.inner and not form then show(parent, node.inner, field, place, levels) end
  if not HAS_CHILDREN[form] then return end
  local children = node.value
  for i = 1, #children do
    local child = children[i]
    if form == "list" then show(parent, child, field, place, levels, i - 1) else show(parent, child, child.field, place, levels) end
  end
end

-- The items of a list are shown by the list's field.
function show(parent, node, field, copy, levels, index)
  local shape, views = node.shape, field.views
  items_left = items_left - 1
  if not views or items_left < 0 then return end
  if levels > MOST_LEVELS then
    items_left = -1
    return
  end
  if not shape then return show_children(parent, node, field, copy, levels) end
  local shown, item = views[shape.view], parent
  if visible or not shown and shape ~= nodes.null or shown and wanted(shown) then
    item = add(parent, node, shown, field.name, copy or node)
    if visible then item:append_text(copy and "  [no bits]" or bits_label(node)) end
    if visible and index then item:prepend_text(format("[%d] ", index)) end
  end
  if node.partial then show_children(item, node.partial, field, copy, levels + 1) end
  if shape.class then return end
  show_children(item, node, field, copy or node.copied and { from = node.from, to = node.from, space = node.space }, levels + 1)
end

-- Adds a message's value, and says whether all of it fitted.
function view.show(parent, node)
  show(parent, node, node.field, nil, 0)
  return items_left >= 0
end
