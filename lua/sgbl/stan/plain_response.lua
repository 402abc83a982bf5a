---The response of a program whose likelihood is one built-in density of one data variable. Reading
---that from its text saves running the program on all its rows.
local array = require("sgbl.array")
local library = require("sgbl.stan.library")

---@param node sgbl.stan.Node
---@return sgbl.stan.Node
local function unpromoted(node)
  return node.kind == "promote" and node.value or node
end

---@param statements sgbl.stan.Node[]
---@param loop? sgbl.stan.Node the innermost around them
---@param found { call: sgbl.stan.Node, loop: sgbl.stan.Node? }[] gets the densities of data
---@return boolean is_plain
local function collect(statements, loop, found)
  for _, node in ipairs(statements) do
    local call = node.kind == "tilde" and not node.truncation and node.call
      or node.kind == "increment" and node.value
    local is_plain = node.kind == "declare" or node.kind == "assign"
    if call and call.builtin and call.variant == "lpdf" then
      is_plain = true
      found[#found + 1] = call.arguments[1].is_data and { call = call, loop = loop } or nil
    elseif node.kind == "block" then
      is_plain = collect(node.statements, loop, found)
    elseif node.kind == "for" then
      is_plain = not loop and collect({ node.body }, node, found)
    end
    if not is_plain then
      return false
    end
  end
  return true
end

---@param program sgbl.stan.Program
---@param data table
---@param rows integer
---@return sgbl.Response?
return function(program, data, rows)
  local found = {}
  if not collect(program.blocks.model, nil, found) or #found ~= 1 then
    return nil
  end
  local call, loop = found[1].call, found[1].loop
  local outcome = unpromoted(call.arguments[1])
  if loop then
    local index = outcome.kind == "index" and #outcome.indices == 1 and outcome.indices[1]
    local is_in_turn = index and index.kind == "single" and index.value.declaration == loop
    outcome = is_in_turn and outcome.base or {}
  end
  local name = outcome.kind == "variable" and outcome.declaration.name
  for _, node in ipairs(name and program.blocks.data or {}) do
    local values = node == outcome.declaration and array.array(data[name])
    if values and values.is_vector and #values == rows then
      local is_discrete = library.is_discrete(call.builtin)
      local numbers = require("sgbl.array.levels").bare(values):to("double")
      return { name = name, values = numbers, is_discrete = is_discrete }
    end
  end
  return nil
end
