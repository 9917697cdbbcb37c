-- The protocol: from datagrams and streams to messages, with their senders, errors and columns.

local PORT_TYPE_TCP = 2
local MOST_MESSAGE_BYTES = POW2[25]
local CLIENT, SERVER = 1, 2

local proto, dissector, protocol, experts, error_views, tcp_stream
local first_senders = {} -- by connection, where the ports do not tell the two ends apart

local function begin_message(bytes, sender, connection)
  message = { sender = sender, connection = connection, members = {}, notes = {}, thawed = {}, expanded = 0 }
  path, level, depth, scopes = {}, 0, 0, {}
  space, item_index, previous, baseline, steps, attempts = false, nil, nil, NO_BASELINE, MOST_STEPS, 0
  nodes.begin_message()
  own_from, own_to = 0, 0
  bits.open(bytes)
end

-- Moves a failure out of its layers and reversed regions. Pktool leaves one that was recovered from in its layer.
local function place_in_message(failure, recovered)
  local within = failure.space
  while within do
    if not within.bytes then
      failure.bit = bits.mirrored(within, failure.bit)
    elseif recovered then
      failure.bit = failure.bit + within.first
      break
    else
      if not failure.message:find(" (at bit ", 1, true) then
        failure.message = format("%s (at bit %d of the %s)", failure.message, failure.bit, within.name)
      end
      failure.bit = within.at
    end
    within = within.outer
  end
  return failure
end

local function describe(failure)
  return (failure.path == "" and "" or failure.path .. ": ") .. format("bit %d: ", failure.bit) .. failure.message
end

-- Gives the bytes of a message from a bit on.
local function rest_of(tvb, offset, size, at)
  local skipped = math.min(floor(at / 8), size)
  return tvb(offset + skipped, size - skipped)
end

local function add_error(tree, rest, failure)
  local item = tree:add(error_views.kind.field, rest, failure.kind)
  for _, key in ipairs({ "path", "bit", "message" }) do item:add(error_views[key].field, rest, failure[key]) end
  item:add_proto_expert_info(experts.error, "error (" .. failure.kind .. "): " .. describe(failure))
end

local function add_undecoded(tree, range, why)
  tree:add(view.bytes.field, range):add_proto_expert_info(experts.undecoded, "not decoded: " .. why)
end

-- Gives who sent a packet and, where that matters, a name for its connection.
local function sender_of(pinfo)
  local source_port, target_port = pinfo.src_port, pinfo.dst_port
  local port = (source_port == protocol.port or target_port == protocol.port) and protocol.port or pinfo.match_uint
  local sender = source_port ~= target_port and (target_port == port and CLIENT or source_port == port and SERVER)
  if sender and not protocol.uses_tables then return sender end
  local source, target = tostring(pinfo.src) .. ":" .. source_port, tostring(pinfo.dst) .. ":" .. target_port
  local stream = tcp_stream and tcp_stream() -- a new connection may have the same ports
  local ends = source < target and source .. " " .. target or target .. " " .. source
  local connection = ends .. " " .. (stream and stream.value or "")
  if sender then return sender, connection end
  first_senders[connection] = first_senders[connection] or source
  return first_senders[connection] == source and CLIENT or SERVER, connection
end

-- Reads a message, and gives its value and its failure.
local function decode(root, key, again)
  local node = nodes.begin(root.field)
  tables.begin_message(key, again)
  local failure = attempt(function()
    root.read(node)
    node.to = pos
    bits.finish()
  end)
  if failure then tables.forget(0) end
  if failure and failure.kind == "undecoded" and protocol.uses_tables then tables.distrust() end
  tables.end_message(key)
  return node, failure
end

-- Shows the message of some bytes, of which there may be fewer than were sent, and gives its text for the Info column.
local function dissect_message(tvb, pinfo, tree, offset, size)
  local captured = math.min(size, tvb:len() - offset)
  local range = tvb(offset, captured)
  local item = tree:add(proto, range)
  local sender, connection = sender_of(pinfo)
  local root = protocol.roots[sender]
  if not root then
    add_undecoded(item, range, protocol.undecoded or "the schema has no type for this sender")
    return plural(size, "byte")
  end
  begin_message(captured > 0 and tvb:raw(offset, captured) or "", sender, connection)
  view.begin_message(tree, dissector, tvb, offset)
  local key = protocol.uses_tables and format("%d %d %d", pinfo.number, tvb:offset() + offset, size)
  local node, failure = decode(root, key, key and pinfo.visited)
  failure, steps = failure and place_in_message(failure), math.huge
  local notes = message.notes
  for _, note in ipairs(notes) do place_in_message(note) end
  if failure and failure.kind == "undecoded" then notes[#notes + 1], failure = failure, nil end
  failure = failure or message.recovered and place_in_message(message.recovered, true)
  if captured < size and not (failure and failure.kind == "limit") then
    local why = format("only %d of the message's %s %s captured", captured, plural(size, "byte"), size == 1 and "was" or "were")
    if not failure or failure.kind ~= "truncated" then failure = { kind = "truncated", path = "", bit = 8 * captured } end
    failure.message = why
  end

  local whole = view.show(item, node)
  if not whole then item:add_proto_expert_info(experts.undecoded, "not decoded: the rest is too much for a tree") end
  for i = 1, math.min(#notes, 100) do
    if i == #notes and not node.to then
      add_undecoded(item, rest_of(tvb, offset, captured, notes[i].bit), describe(notes[i]))
    else
      item:add_proto_expert_info(experts.undecoded, "not decoded: " .. describe(notes[i]))
    end
  end
  if failure then add_error(item, rest_of(tvb, offset, captured, failure.bit), failure) end
  local info = root.field.name .. (#message.members > 0 and ": " .. concat(message.members, ", ") or "")
  return failure and info .. " [error: " .. failure.kind .. "]" or info
end

-- Gives the bytes before the next message of a stream and those in it, or else the failure to find them.
local function measure(tvb, pinfo, offset)
  local framing, node = protocol.framing, nil
  local most = framing.is_prefix and 16 or MOST_MESSAGE_BYTES
  begin_message(tvb:raw(offset, math.min(tvb:len() - offset, most)), sender_of(pinfo))
  tables.begin_message(nil, true)
  view.begin_message(nil)
  message.framing = true
  local failure = attempt(function() node = nodes.part(framing.read) end)
  if failure then return nil, nil, place_in_message(failure) end
  local size = math.ceil(pos / 8)
  if not framing.is_prefix then return 0, math.max(size, 1) end
  if int.within(node.value, 0, MOST_MESSAGE_BYTES) then return size, node.value end
  local kind = int.less(node.value, 0) and "range" or "limit"
  return nil, nil, { kind = kind, path = "", bit = 0, message = "the length is " .. int.text(node.value) }
end

local function dissect_stream(tvb, pinfo, tree, infos)
  local offset, can_wait = 0, pinfo.can_desegment > 0 and tvb:len() == tvb:reported_len()
  while offset < tvb:len() do
    local prefix, size, failure = measure(tvb, pinfo, offset)
    local lacking = size and offset + prefix + size - tvb:len()
    if can_wait and (lacking and lacking > 0 or failure and failure.kind == "truncated") then
      pinfo.desegment_offset, pinfo.desegment_len = floor(offset), floor(lacking or DESEGMENT_ONE_MORE_SEGMENT) -- as integers
      return
    end
    if failure then
      add_error(tree:add(proto, tvb(offset)), tvb(offset), failure)
      infos[#infos + 1] = "[error: " .. failure.kind .. "]"
      return
    end
    infos[#infos + 1] = dissect_message(tvb, pinfo, tree, offset + prefix, size)
    offset = offset + prefix + size
  end
end

local function dissect(tvb, pinfo, tree)
  if pinfo.in_error_pkt then return 0 end -- a datagram that ICMP quotes was not sent again
  view.begin_packet()
  local infos, over_tcp = {}, pinfo.port_type == PORT_TYPE_TCP
  if protocol.framing and over_tcp then
    dissect_stream(tvb, pinfo, tree, infos)
  else
    infos[1] = dissect_message(tvb, pinfo, tree, 0, tvb:reported_len())
  end
  if #infos > 0 then
    local columns = pinfo.cols
    columns.protocol, columns.info = protocol.title, concat(infos, "; ") .. (over_tcp and " " or "")
    if over_tcp then columns.info:fence() end -- one segment may take two calls
  end
  return tvb:len()
end

-- A protocol has a name, a port, `over_tcp`, `uses_tables`, its `roots` {field, read} by sender, and perhaps
-- a `framing` {read, is_prefix} or the reason that its transport is `undecoded`.
function wireshark.register(described)
  local name = described.name
  protocol, described.title = described, name:upper()
  proto = Proto(name, name .. " (pktool)")
  view.bytes = view.new("bytes", name .. ".bytes", "bytes", "What could not be read as its type")
  view.json = view.new("string", name .. ".json", "JSON", "A value that fits no filter field of its own")
  error_views = {
    kind = view.new("string", name .. ".error.kind", "Error", "The kind of pktool's error"),
    path = view.new("string", name .. ".error.path", "Path", "The field that failed"),
    bit = view.new("uint32", name .. ".error.bit", "Bit", "Where it begins in the message"),
    message = view.new("string", name .. ".error.message", "Message", "The cause"),
  }
  experts = {
    error = ProtoExpert.new(name .. ".error", "The message does not decode", expert.group.MALFORMED, expert.severity.ERROR),
    undecoded = ProtoExpert.new(name .. ".undecoded", "Only pktool decodes this", expert.group.UNDECODED, expert.severity.NOTE),
  }
  proto.fields, proto.experts, proto.dissector = view.fields, { experts.error, experts.undecoded }, dissect
  dissector = Dissector.get(name)
  function proto.init()
    first_senders = {}
    tables.reset()
  end
  tables.reset()
  tcp_stream = protocol.over_tcp and protocol.uses_tables and Field.new("tcp.stream")
  for _, transport in ipairs({ "udp", "tcp" }) do
    local ports = DissectorTable.get(transport .. ".port")
    if protocol.port and (transport == "tcp") == protocol.over_tcp then
      ports:add(protocol.port, proto)
    else
      ports:add_for_decode_as(proto)
    end
  end
end
