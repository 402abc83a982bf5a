---Messages for the user. They go to stderr, so that stdout holds only results.
local runtime = require("sgbl.native.runtime")

local log = {}

---On a terminal, a message first wipes any progress bar from its line.
local CLEAR_LINE = runtime.is_terminal(2) and "\r\27[K" or ""

---@param format string
---@param ... any
function log.info(format, ...)
  io.stderr:write(CLEAR_LINE, "sgbl: ", format:format(...), "\n")
end

---Reports a doubtful result and lists it in `warnings`.
---@param warnings string[] the result's own list
---@param format string
---@param ... any
function log.warn(warnings, format, ...)
  local message = format:format(...)
  warnings[#warnings + 1] = message
  log.info("warning: %s", message)
end

return log
