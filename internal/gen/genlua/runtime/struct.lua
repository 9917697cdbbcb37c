-- Structs and unions. A routine reads one, and a statement is a function of its frame.
-- A frame holds the nodes that expressions read, by their slots.

local MOST_DEPTH = 128
local MOST_MEMBERS = 6 -- in the Info column

local frames = setmetatable({}, { __index = function(all, at) -- by depth
  all[at] = {}
  return all[at]
end })

local function enter(routine, node, arguments, old)
  depth = depth + 1
  local frame, owner, slots = frames[depth], routine.owner, routine.slots
  for i = 1, #slots do frame[slots[i]] = false end
  frame.routine, frame.node, frame.arguments, frame.old = routine, node, arguments, old
  frame.outer, frame.baseline, frame.region, frame.waiting = scopes[owner], baseline, region_start, false
  scopes[owner] = frame
  return frame
end

local function leave(frame)
  scopes[frame.routine.owner], depth = frame.outer, depth - 1
end

local function fail_depth() fail("limit", "nesting is deeper than the limit of " .. MOST_DEPTH) end

local function run(body, frame)
  for i = 1, #body do body[i](frame) end
end

-- Leaves the frames down to a depth after a failure. What they would still have stored or deleted becomes unknown.
function stmt.unwind(outer_depth)
  while depth > outer_depth do
    local frame = frames[depth]
    if frame.routine.unreached and depth <= MOST_DEPTH then
      item_index, previous = frame.item_index, frame.previous
      steps = steps + 1000 -- they may have run out
      run(frame.routine.unreached, frame)
      steps = steps - 1000
    end
    leave(frame)
  end
end

function read.struct(routine, node, arguments, old)
  local frame = enter(routine, node, arguments, old)
  if depth > MOST_DEPTH then fail_depth() end
  local shape, body, children = routine.shape, routine.body, { nil, nil, nil, nil } -- with room, as growing is slow
  frame.children = children
  if routine.notes_starts then frame.starts, frame.item_index, frame.previous = {}, item_index, previous end
  if shape then
    node.shape, node.value = shape, children
  else
    node.siblings, node.unusual = children, true
  end
  for i = 1, #body do body[i](frame) end
  if frame.waiting then run(frame.waiting, frame) end
  if not shape then
    local inner = node.inner or { shape = nodes.null, value = routine.omits and nodes.OMITTED or 0 }
    node.shape, node.value, node.copied, node.partial, node.inner = inner.shape, inner.value, inner.copied, inner.partial, nil
    for _, sibling in ipairs(inner.siblings or {}) do children[#children + 1] = sibling end
  end
  leave(frame)
end

function read.union(routine, node, arguments)
  local frame, at = enter(routine, node, arguments), pos
  local tag = routine.tag and nodes.part(routine.tag).value or expr.need(routine.given_by)
  local member = routine.members[tag] or routine.default
  if not member then fail("range", int.text(tag) .. " is not a tag of " .. routine.shape.name, at) end
  if depth > MOST_DEPTH then fail_depth() end
  local name, members = member.field.name, message.members
  if not members[name] and #members < MOST_MEMBERS then members[name], members[#members + 1] = true, name end
  node.shape, node.value = routine.shape, {}
  baseline = read.baseline_part(frame.baseline, name)
  nodes.read(node.value, member.field, name, member.read, tag)
  leave(frame)
end

-- Reads a union's default member, which is given its tag.
function read.other(shape, tag_field, tag_shape, value_field, reader)
  return function(node, tag)
    local tag_node = nodes.begin(tag_field)
    tag_node.shape, tag_node.value, tag_node.to = tag_shape, tag, pos
    node.shape, node.value = shape, { tag_node }
    if baseline.node then baseline = { node = nodes.child(baseline.node, value_field.name) } end
    nodes.read(node.value, value_field, value_field.name, reader)
  end
end

-- An argument that has no value fails only where it is needed.
function read.call(routine, arguments)
  local reader = routine.read
  if not arguments then return function(node) return reader(routine, node) end end
  return function(node)
    local given = {}
    for i = 1, #arguments do given[i] = arguments[i]() or expr.missing() end
    return reader(routine, node, given)
  end
end

-- Counts a level of nesting that is no struct.
function read.nested(reader)
  local routine = { owner = 0, slots = {} }
  return function(node)
    local frame = enter(routine, node)
    if depth > MOST_DEPTH then fail_depth() end
    reader(node)
    leave(frame)
  end
end

-- Reads a field. `after` runs next with its node, unless the field turns out to be absent.
function stmt.field(field, reader, after)
  local step, slot, inline, omits, kept = field.step, field.slot, field.inline, field.omits, not field.part
  return function(frame)
    local node, children = nodes.begin(field), frame.children
    if inline then
      frame.node.inner = node
    elseif kept then
      children[#children + 1] = node
    end
    level = level + 1
    path[level] = step
    reader(node, frame)
    node.to, level = pos, level - 1
    if omits and node.shape == nodes.null and node.value == nodes.OMITTED then
      children[#children] = nil
      return
    end
    if slot then frame[slot] = node end
    if after then after(frame, node) end
  end
end

-- Passes over numbers {field, width, read, most} that no expression reads, if they are there and none is above its most.
-- Those that are shown or filtered on are left to the tree, which reads them without a node for each.
function stmt.skippable(msb, numbers)
  local peek, statements, checks, total = bits.peek, {}, {}, 0
  for i, number in ipairs(numbers) do
    statements[i], number.offset, total = stmt.field(number.field, number.read), total, total + number.width
    checks[#checks + 1] = number.most and number
  end
  local asked_for, wanted
  return function(frame)
    if space or order ~= msb or pos + total > region_end then return run(statements, frame) end
    for i = 1, #checks do
      local number = checks[i]
      if peek(pos + number.offset, number.width, msb) > number.most then return run(statements, frame) end
    end
    if asked_for ~= message then asked_for, wanted = message, view.wanted_numbers(numbers, msb) end
    local after = pos + total
    if wanted and wanted.unseen and attempts == 1 then -- only a filter wants them, and no failure can take them back
      view.show_numbers(wanted.unseen, wanted, pos)
    elseif wanted then
      local node, children = nodes.begin(nodes.item), frame.children
      node.shape, node.value, children[#children + 1] = nodes.numbers, wanted, node
    end
    pos = after
  end
end

-- Gives the deltas in a field their baseline: the one that it names, or else its part of the struct's.
function read.based(reader, name, from, keeps_null)
  return function(node, frame)
    baseline = frame.baseline
    if from then
      local named = from()
      if named and (named.shape ~= nodes.null or keeps_null) then
        baseline = { node = named }
      else
        baseline = not named and expr.missing().fate and { why = expr.missing().why } or ZERO_BASELINE
      end
    elseif name and baseline.node then
      baseline = { node = nodes.child(baseline.node, name) }
    end
    reader(node, frame)
    if from then baseline = NO_BASELINE end
  end
end

-- Reads a reserved field of a compound type as bits that are not checked.
function read.reserved(width, msb)
  return function(node)
    if width > 0 then bits.set_order(msb) end
    bits.need_items(width, 1)
    pos = pos + width
    read.null(node)
  end
end

-- A let of a scalar gets the shape that it declares. Without one it keeps its value's.
function read.let(value_of, shape, nullable, type_name)
  return function(node)
    local value = expr.need(value_of)
    local null = value.shape == nodes.null
    if null and type_name and not nullable then fail("check", "is null, which " .. type_name .. " cannot be") end
    if null or not shape or not shape.class then return nodes.copy(node, value) end
    local held, form = nodes.decoded(value).value, shape.form
    if form == "integer" and type_name then
      if not int.within(held, shape.min, shape.max) then fail("range", int.text(held) .. " is outside " .. shape.name) end
      if shape.names and not shape.open and not shape.names[held] then
        fail("range", int.text(held) .. " is not a member of " .. shape.name)
      end
    elseif form == "float" then
      held = float.as_written(shape, nodes.to_float(value))
    end
    local invalid = form == "string" and (value.shape == nodes.opaque or not text.valid(held))
    node.shape, node.value = invalid and nodes.opaque or shape, held
  end
end

-- Makes a reader of a field's node into what runs after the field.
function stmt.revisit(reader)
  return function(_, node)
    level = level + 1
    path[level] = node.field.step
    reader(node)
    level = level - 1
  end
end

function stmt.postpone(statement)
  return function(frame, node)
    frame.waiting = frame.waiting or {}
    frame.waiting[#frame.waiting + 1] = function() statement(frame, node) end
  end
end

-- Says whether a node is what a derived field holds when its expression gives `want`.
function stmt.agrees(got, want, clamps)
  local shape = nodes.decoded(got).shape
  nodes.decoded(want)
  if shape.form == "integer" and clamps then return got.value == int.maximum(shape.min, int.minimum(want.value, shape.max)) end
  if shape.form == "float" then
    return float.bits(got.value, 64) == float.bits(float.as_written(shape, nodes.to_float(want), clamps), 64)
  end
  if shape.class == "text" then return got.value == want.value end
  return nodes.equal(got, want)
end

function read.verify(want_of, kind, phrase, in_hex, clamps)
  local function shown(node)
    return in_hex and int.hex(node.shape.form == "integer" and node.value or 0) or nodes.json(node, 80)
  end
  return function(node)
    local want = expr.wanted(want_of, node)
    if not stmt.agrees(node, want, clamps) then
      fail(kind, "is " .. shown(node) .. ", but " .. phrase .. " " .. shown(want), node.from)
    end
  end
end

function stmt.check(source, condition, operands)
  return function()
    if expr.need(condition) == 0 then fail("check", "check " .. source .. " fails" .. expr.operands(operands)) end
  end
end

function stmt.align()
  local at = pos
  if bits.take((region_start - pos) % 8) ~= 0 then fail("constant", "the alignment bits are not zero", at) end
end

-- Notes where a statement begins, for runs of fields, and that it was reached.
function stmt.start(seq)
  return function(frame)
    local starts = frame.starts
    starts[#starts + 1] = seq
    starts[#starts + 1] = pos
  end
end

-- Choosers give the number of the arm that is taken.

function stmt.more() return region_end - pos >= 8 and 1 or 2 end

-- Is for a bool of the struct itself that is sure to be there.
function stmt.flag(slot)
  return function(frame) return 2 - frame[slot].value end
end

function stmt.condition(condition)
  return function() return 2 - (condition() or expr.fail_missing()) end
end

function stmt.cases(source, subject, boxed, arms, default)
  return function()
    local arm = arms[expr.need(subject)] or default
    return arm or fail("range", "no case for " .. source .. " = " .. nodes.json(boxed(), math.huge))
  end
end

function stmt.branch(chooser, arms)
  return function(frame)
    local body = arms[chooser(frame)]
    for i = 1, #body do body[i](frame) end
  end
end

-- The statements of a routine's `unreached`.

function stmt.if_unreached(seq, forget)
  return function(frame)
    if seq >= (frame.starts[#frame.starts - 1] or 0) then attempt(forget) end
  end
end

-- Takes the arm that the fields read so far settle, or else all of them.
function stmt.any_branch(chooser, fields, arms)
  return function(frame)
    local taken
    attempt(function()
      for _, field in ipairs(fields) do expr.need(field) end
      taken = chooser and chooser()
    end)
    for arm, body in ipairs(arms) do
      if arm == (taken or arm) then run(body, frame) end
    end
  end
end
