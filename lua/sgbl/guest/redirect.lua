---Sends all that is printed to the host.
local log = require("sgbl.log")

---A file's stand-in, whose text goes to the host.
---@param emit fun(text: string)
---@return table
local function stream_to(emit)
  local stream = setmetatable({}, {
    __tostring = function()
      return "file (of the host)"
    end,
  })
  function stream:write(...)
    emit(table.concat({ ... }))
    return self
  end
  function stream:flush()
    return self
  end
  function stream.setvbuf()
    return true
  end
  return stream
end

-- luacheck: push ignore 121 122
---@param to_stdout fun(text: string)
---@param to_stderr fun(text: string)
---@param warn fun(message: string)
return function(to_stdout, to_stderr, warn)
  local real_stdout, write = io.stdout, io.write
  io.stdout, io.stderr = stream_to(to_stdout), stream_to(to_stderr)
  log.emit_warning = warn
  rawset(io, "write", function(...)
    if io.output() == real_stdout then
      return io.stdout:write(...)
    end
    return write(...)
  end)
  rawset(_G, "print", function(...)
    local words = table.pack(...)
    for i = 1, words.n do
      words[i] = tostring(words[i])
    end
    to_stdout(table.concat(words, "\t") .. "\n")
  end)
end
-- luacheck: pop
