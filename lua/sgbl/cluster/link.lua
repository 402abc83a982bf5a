---Messages between ranks, and the one exchange that every collective call is made of.
local check = require("sgbl.check")
local pack = require("sgbl.files.pack")
local unpack = require("sgbl.files.unpack")

local link = { rank = 0, size = 1, MAX_TAG = 30000 }

local inbox = {}

local function copy_of(caller, value)
  local meta, entries = pack({ value = value }, caller)
  local arrays = {}
  for _, entry in ipairs(entries) do
    arrays[entry[1]:sub(1, -5)] = entry[2]:copy()
  end
  return unpack("a message", meta, arrays).value
end

function link.send(caller, _, tag, value)
  inbox[#inbox + 1] = { tag = tag, value = copy_of(caller, value) }
end

function link.receive(caller, _, tag, timeout)
  for index, message in ipairs(inbox) do
    if tag == nil or tag == message.tag then
      table.remove(inbox, index)
      return message.value, 0, message.tag
    end
  end
  if not timeout then
    check.fail(caller, "no message can come: there is no other rank")
  end
end

function link.gather(caller, value)
  return { copy_of(caller, value) }
end

function link.exchange(caller, value, combine)
  return combine(link.gather(caller, value))
end

return link
