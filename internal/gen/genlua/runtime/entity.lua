-- Entity packets, as pktool's docs/wire-formats.md lays them out.
--
-- A form has the packet's name, shape and order, and `by_name`; the fields static, id, tag and bytes {field, read}, and
-- components and unknown {field, shape}; the shape of an unknown `item`; and by tag the `known` ones {field, read, bytespan}.

local function read_component(form, component)
  return function(node)
    local at, size = pos, component.bytespan
    if form.by_name or not size then size = bits.varint(form.order) end
    if component.bytespan and size ~= component.bytespan then
      fail("range", "has " .. plural(size, "byte") .. ", but its bytespan is " .. int.text(component.bytespan), at)
    end
    bits.need_items(size, 8)
    component.read(node, 8 * size)
  end
end

local function read_unknown(form, tag)
  local item = nodes.begin(nodes.item)
  item.shape, item.value = form.item, { tag }
  nodes.read(item.value, form.bytes.field, "", form.bytes.read)
  item.from, item.to = tag.from, pos
  return item
end

local function read_components(form, node, unknown)
  local outer, seen = read.baseline_part(baseline, form.components.field.name), {}
  node.shape, node.value = form.components.shape, {}
  local count = bits.varint(form.order)
  bits.need_items(count, 8)
  for _ = 1, count do
    local tag = nodes.read({}, form.tag.field, "", form.tag.read)
    local spanned = not form.by_name and int.remainder(tag.value, 2) == 1
    if not form.by_name then tag.value = int.divide(tag.value, 2) end
    if seen[tag.value] then fail("range", "the component " .. nodes.json(tag, 60) .. " is repeated") end
    seen[tag.value] = true
    local component = form.known[tag.value]
    if not component and spanned then
      local why = " is unknown, and cannot be passed over: its @bytespan leaves out its length"
      fail("range", "component " .. int.text(tag.value) .. why, tag.from)
    elseif not component then
      unknown[#unknown + 1] = read_unknown(form, tag)
    elseif spanned == (form.by_name or not component.bytespan) then
      fail("range", "only one of the packet and the schema gives " .. component.field.name .. " a @bytespan", tag.from)
    else
      baseline = read.baseline_part(outer, component.field.name)
      nodes.read(node.value, component.field, component.field.name, read_component(form, component))
    end
  end
end

function read.entity(form)
  local rest = read.nested(function(node)
    local children, unknown = node.value, {}
    for _, member in ipairs({ form.static, form.id }) do nodes.read(children, member.field, member.field.name, member.read) end
    local field = form.components.field
    nodes.read(children, field, field.name, function(inner) read_components(form, inner, unknown) end)
    if #unknown == 0 then return end
    local list = nodes.begin(form.unknown.field)
    list.shape, list.value, list.from, list.to = form.unknown.shape, unknown, unknown[1].from, unknown[#unknown].to
    children[#children + 1] = list
  end)
  return function(node)
    local wanted, tagging = form.by_name and 2 or 1, bits.unsigned(8, form.order)
    if tagging ~= wanted then
      fail("constant", format("the tagging byte is %d, but %s has %d", tagging, form.name, wanted), pos - 8)
    end
    node.shape, node.value = form.shape, {}
    rest(node)
  end
end
