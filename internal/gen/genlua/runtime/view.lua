-- Wireshark's tree. A view is a filter field, and a field of the schema has one for each kind of value that it can hold.

local MOST_ITEMS = 200000 -- Wireshark refuses a tree of a million
local SOURCE_ITEMS = 500  -- what a tab of bytes counts as
local MOST_LEVELS = 300
local NONE = {}

local root, visible, referenced, tvb, offset, items_left
local add_item, range_of -- methods, which are slow to look up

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
  return { field = field, kind = kind, is_wide = kind:find("64") }
end

function view.begin_packet() items_left = MOST_ITEMS end

-- Without a tree, nothing is wanted. The dissector stands for all the protocol's fields.
function view.begin_message(tree, dissector, buffer, first)
  referenced = tree and tree:referenced(dissector)
  if not referenced then return end
  root, visible, tvb, offset = tree, tree.visible, buffer, first
  add_item, range_of = add_item or tree.add, range_of or buffer.range
end

-- Asks Wireshark once for each message.
local function wanted(shown)
  if visible or shown.wanted_for == message then return true end
  if shown.unwanted_for == message then return false end
  local is_wanted = root:referenced(shown.field)
  shown[is_wanted and "wanted_for" or "unwanted_for"] = message
  return is_wanted
end

-- Gives those of some numbers that are shown or filtered on, or nil. A number has one view at most.
function view.wanted_numbers(numbers, msb)
  if not referenced then return nil end
  local kept = { order = msb, unseen = not visible and root }
  for i = 1, #numbers do
    local number = numbers[i]
    number.view = number.view or select(2, next(number.field.views or {}))
    if number.view and wanted(number.view) then kept[#kept + 1] = number end
  end
  return kept[1] and kept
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

local labels, label_count = {}, 0 -- by first bit and width

local function bits_label(from, to, suffix)
  if to == from then return " [no bits]" end
  return to - from > 1 and format(" [bits %d-%d%s]", from, to - 1, suffix) or format(" [bit %d%s]", from, suffix)
end

-- Gives the bytes of a node as a range, and its bits as the end of a label.
local function place_of(node)
  local buffer, first, from, to, in_layer = tvb, offset, node.from, node.to, false
  if node.space or not to then buffer, first, from, to, in_layer = locate(node) end
  local start = (from - from % 8) / 8
  local range = range_of(buffer, first + start, to > from and (to + -to % 8) / 8 - start or 0)
  if not visible then return range end
  if not node.to then return range, format(" [from bit %d%s]", from, in_layer and " of the layer" or "") end
  if in_layer or to > 65535 then return range, bits_label(from, to, in_layer and " of the layer" or "") end
  local key = from * 65536 + to
  if not labels[key] then
    if label_count > 65535 then labels, label_count = {}, 0 end
    labels[key], label_count = bits_label(from, to, ""), label_count + 1
  end
  return range, labels[key]
end

-- Wireshark takes a field's bytes for as long as its range is, so bytes that do not lie in the packet get a tab.
local function add_bytes(parent, shown, place, bytes, label)
  local buffer, first, from, to = locate(place)
  local range = 8 * #bytes <= to - from and buffer(first + floor(to / 8) - #bytes, #bytes)
  return add_item(parent, shown.field, range or new_source(bytes, "Computed bytes")(), bytes, nil, label)
end

-- Gives an integer as a view of 64 bits takes it, or nil if it does not fit.
local function as_64_bits(shown, value)
  if int.wrap(value, 64, shown.kind == "int64") ~= value then return nil end
  local high, low = int.halves(value)
  return (shown.kind == "int64" and Int64 or UInt64).new(low, high)
end

-- A narrow float is the decimal that pktool prints, so that a filter can name it. Wireshark's own label may have only 15 digits.
local function add_float(parent, shown, node, name, range, label)
  local value, width = node.value, node.shape.width
  if width < 64 then value = float.shortest(value, width) end
  local short = not label or value < 1e7 and value > -1e7 and value * 1e8 % 1 == 0 and value * 1e8 / 1e8 == value
  local own_text = not short and tonumber(format("%.15g", value)) ~= value and name .. ": " .. float.text(node.value, width)
  return add_item(parent, shown.field, range, value, own_text or nil, label)
end

-- Adds a node's own item. What its field has no view for goes under a general one, with the field's name in its label.
local function add(parent, node, shown, name, place)
  local form, value = node.shape.form, node.value
  local range, label = place_of(place)
  if shown then
    if form == "integer" or form == "union" then
      if form == "union" then value = nodes.tag(node) end
      if shown.is_wide then value = as_64_bits(shown, value) end
      if value then return add_item(parent, shown.field, range, value, nil, label) end
    elseif form == "float" then
      return add_float(parent, shown, node, name, range, label)
    elseif form == "bool" then
      return add_item(parent, shown.field, range, value == 1, nil, label)
    elseif form == "list" then
      return add_item(parent, shown.field, range, #value, nil, #value == 1 and "item" or "items", label)
    elseif form == "string" then
      return add_item(parent, shown.field, range, value:gsub("\0", "\226\144\128"), nil, label)
    elseif form == "bytes" then
      return add_bytes(parent, shown, place, value, label)
    elseif form == "bitstring" then
      local count = "(" .. plural(nodes.bit_count(node), "bit") .. ") "
      return add_bytes(parent, shown, place, value:sub(1, -2), count .. (label or ""))
    else
      local item = add_item(parent, shown.field, range)
      return label and item:append_text(" " .. label) or item
    end
  end
  if form == "null" then return add_item(parent, range, name .. ": null", label) end
  if node.shape.has_children then return add_item(parent, range, name, label) end
  if type(value) == "string" and form ~= "string" and form ~= "bitstring" then
    return add_bytes(parent, view.bytes, place, value, label):prepend_text(name .. ": ")
  end
  return add_item(parent, view.json.field, range, nodes.json(node, math.huge), nil, label):prepend_text(name .. ": ")
end

local number_node = {}

function view.show_numbers(parent, numbers, from)
  local node = number_node
  order, items_left = numbers.order, items_left - #numbers
  if items_left < 0 then return end
  for i = 1, #numbers do
    local number = numbers[i]
    pos = from + number.offset
    node.from = pos
    number.read(node)
    node.to = pos
    add(parent, node, number.view, number.field.name, node)
  end
end

-- The children of a copy take no bits, and stand at its place. The items of a list are shown by the list's field.
local function show(parent, node, field, copy, levels, index)
  local shape, views = node.shape, field.views
  if not views then return shape == nodes.numbers and view.show_numbers(parent, node.value, node.from) end
  if shape then
    local shown = views[shape.view]
    if visible or (not shown and shape ~= nodes.null) or (shown and shown.unwanted_for ~= message and wanted(shown)) then
      parent = add(parent, node, shown, field.name, copy or node)
      if visible and index then parent:prepend_text(format("[%d] ", index)) end
    end
    if node.copied and not copy then copy = { from = node.from, to = node.from, space = node.space } end
    if not shape.has_children then
      node = node.partial
      if not node then return end
      shape = node.shape
    end
  end
  local children, siblings = shape and shape.has_children and node.value or NONE, node.siblings or NONE
  levels, items_left = levels + 1, levels < MOST_LEVELS and items_left - #children - #siblings or -1
  if items_left < 0 then return end
  for i = 1, #siblings do show(parent, siblings[i], siblings[i].field, copy, levels) end
  if not shape then return node.inner and show(parent, node.inner, field, copy, levels) end
  local is_list = shape.form == "list"
  for i = 1, #children do
    if items_left < 0 then return end
    local child = children[i]
    show(parent, child, is_list and field or child.field, copy, levels, is_list and i - 1)
  end
end

-- Adds a message's value, and says whether all of it fitted.
function view.show(parent, node)
  if not referenced then return true end
  show(parent, node, node.field, nil, 0)
  return items_left >= 0
end
