---The variables of the prompt. They are the globals, except that a variable named as one of Lua's
---own, such as `table` or `error`, is kept apart: sgbl's modules still need the original.
local workspace = {}

local BUILT_IN = {}
for name in
  ([[_G _VERSION arg assert collectgarbage coroutine debug dofile error getmetatable io ipairs load
  loadfile math next os package pairs pcall print rawequal rawget rawlen rawset require select
  setmetatable sgbl string table tonumber tostring type utf8 warn xpcall]]):gmatch("%S+")
do
  BUILT_IN[name] = true
end

---The environment of the code that is typed.
workspace.environment = setmetatable({}, {
  __index = _G,
  __newindex = function(environment, name, value)
    rawset(BUILT_IN[name] and environment or _G, name, value)
  end,
})

---What the user has defined, by name.
---@return table<string, any>
function workspace.variables()
  local variables = {}
  for name, value in next, _G do
    if not BUILT_IN[name] then
      variables[name] = value
    end
  end
  for name, value in next, workspace.environment do
    variables[name] = value
  end
  return variables
end

return workspace
