-- For a call hook: the arguments of the function that is being called, packed. `frame` has the "r"
-- fields of debug.getinfo.
local CALLEE = 2 -- the level of the stack, seen from the hook

return function(frame)
  local level, arguments = CALLEE + 1, { n = 0 }
  local function add(position)
    local name, value = debug.getlocal(level + 1, position)
    if name then
      arguments.n = arguments.n + 1
      arguments[arguments.n] = value
    end
    return name
  end
  for position = 1, frame.ntransfer do
    add(position)
  end
  local extra = -1
  while add(extra) do
    extra = extra - 1
  end
  return arguments
end
