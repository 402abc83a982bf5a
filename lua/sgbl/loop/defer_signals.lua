local interrupt = require("sgbl.native.interrupt")

---Ctrl-C and SIGTERM are only noted until the result is closed.
---@return table
return function()
  local was_deferred = interrupt.defer(true)
  return setmetatable({}, {
    __close = function()
      interrupt.defer(was_deferred)
    end,
  })
end
