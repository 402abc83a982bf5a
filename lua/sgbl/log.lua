---Messages for the user. They go to stderr, so that stdout holds only results.
local runtime = require("sgbl.native.runtime")

local log = {}

---On a terminal, a message first wipes any progress bar from its line.
local CLEAR_LINE = runtime.is_terminal(2) and "\r\27[K" or ""

local muted = { messages = false, warnings = false }
local RANK = require("sgbl.native.cluster").rank
local PREFIX = CLEAR_LINE .. (RANK == 0 and "sgbl: " or ("sgbl: rank %d: "):format(RANK))

---@param format string
---@param ... any
function log.info(format, ...)
  if not muted.messages then
    io.stderr:write(PREFIX .. runtime.printable(format:format(...), true) .. "\n")
  end
end

---@param what "messages"|"warnings"
---@return table closer
local function mute(what)
  local was_muted = muted[what]
  muted[what] = true
  return setmetatable({}, {
    __close = function()
      muted[what] = was_muted
    end,
  })
end

---Calls a function with its messages kept off stderr, for a caller that sums up its warnings.
---@param action function
---@param ... any
---@return any ...
function log.quietly(action, ...)
  local _ <close> = mute("messages")
  return action(...)
end

---The same for its warnings only, which a later stage may make void.
---@param action function
---@param ... any
---@return any ...
function log.without_warnings(action, ...)
  local _ <close> = mute("warnings")
  return action(...)
end

---@param message string
function log.print_warning(message)
  log.info("warning: %s", message)
end

---A host with a way of its own to warn replaces this.
log.emit_warning = log.print_warning

---@param warnings string[] that have been listed, and not shown
function log.show(warnings)
  for _, message in ipairs((muted.warnings or muted.messages) and {} or warnings) do
    log.emit_warning(message)
  end
end

---Calls a function that every rank calls, and shows only the messages of rank 0.
---@param action function
---@param ... any
---@return any ...
function log.on_root(action, ...)
  if RANK == 0 then
    return action(...)
  end
  return log.quietly(action, ...)
end

---Reports a doubtful result and lists it in `warnings`.
---@param warnings string[] the result's own list
---@param format string
---@param ... any
function log.warn(warnings, format, ...)
  local message = runtime.printable(format:format(...), true)
  warnings[#warnings + 1] = message
  log.show({ message })
end

---A result's own lines of text, followed by its warnings.
---@param lines string[]
---@param warnings string[]
---@return string
function log.with_warnings(lines, warnings)
  local text = table.concat({ table.concat(lines, "\n"), table.unpack(warnings) }, "\nwarning: ")
  return runtime.printable(text, true)
end

return log
