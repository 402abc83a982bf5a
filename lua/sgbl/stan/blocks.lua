---Takes a program through its blocks: the data at once, and the rest into a model's graph.
local Run = require("sgbl.stan.lower.statements")
local access = require("sgbl.stan.lower.access")
local arrays = require("sgbl.array")
local constraints = require("sgbl.stan.constraints")
local data = require("sgbl.stan.data")
local declarations = require("sgbl.stan.lower.declarations")
local errors = require("sgbl.errors")
local frames = require("sgbl.stan.lower.frames")
local graph = require("sgbl.native.graph")
local meaning = require("sgbl.native.meaning")
local native = require("sgbl.native.stan")
local spelling = require("sgbl.base.spelling")
local trace = require("sgbl.trace")
local values = require("sgbl.stan.lower.values")

local blocks = {}

local WHOLE = {}

---Samplers need a coordinate, so a program without any gets a standard normal one.
local UNUSED = "unused__"

---A variable of a block, or one part of a tuple.
---@class (private) sgbl.stan.Leaf
---@field name string
---@field node sgbl.stan.Node its declaration
---@field type sgbl.stan.Node the declared shape of the part
---@field shape integer[]
---@field free_shape integer[] of a parameter
---@field path { dims: integer, position: integer }[] through the tuples

---@param run sgbl.stan.Run
---@param node sgbl.stan.Node
---@return sgbl.stan.Leaf[]
local function leaves_of(run, node)
  if node.kind ~= "declare" then -- such as a lone semicolon
    return {}
  end
  local leaves = {}
  local function visit(name, declared, outer, path)
    local shape = declarations.sizes(run, declared, outer)
    leaves[#leaves + 1] = not declared.parts
        and { name = name, node = node, type = declared, shape = shape, path = path }
      or nil
    for k, part in ipairs(declared.parts or {}) do
      local further = { table.unpack(path) }
      further[#further + 1] = { dims = #shape, position = k }
      visit(name .. ":" .. k, part, shape, further)
    end
  end
  run:move_to(node)
  visit(node.name, node.shape, nil, {})
  run.node = node
  return leaves
end

---@param run sgbl.stan.Run
---@param leaf sgbl.stan.Leaf
---@return sgbl.stan.Variable
local function variable_of(run, leaf)
  if not rawget(run.scope, leaf.node) then
    run.scope[leaf.node] =
      run:declare(leaf.path[1] and declarations.unset(run, leaf.node.shape) or 0)
  end
  local variable = run.scope[leaf.node]
  for _, step in ipairs(leaf.path) do
    variable = variable.parts[step.position]
  end
  return variable
end

---@param run sgbl.stan.Run
---@param leaf sgbl.stan.Leaf
---@return sgbl.stan.Declared
local function declared_as(run, leaf)
  local declared = { form = leaf.type.form, shape = leaf.shape }
  run:move_to(leaf.node)
  for _, key in ipairs({ "lower", "upper", "offset", "multiplier" }) do
    local bound = leaf.type[key] and run:evaluate(leaf.type[key])
    local size = bound and values.product(values.shape(bound))
    local item = bound and { table.unpack(leaf.shape, #leaf.shape - #values.shape(bound) + 1) }
    if type(bound) == "table" and size > 0 and values.same_shape(bound.shape, item) then
      bound = values.reshaped(
        values.stretch(bound, nil, values.product(leaf.shape) // size, size),
        leaf.shape
      )
    end
    declared[key] = bound
  end
  run.node = leaf.node
  return declared
end

---Runs a block, and checks its variables.
---@param run sgbl.stan.Run
---@param statements sgbl.stan.Node[]
---@return { name: string, value: sgbl.stan.Value }[] variables
local function run_block(run, statements)
  local leaves, named = {}, {}
  for _, statement in ipairs(statements) do
    for _, leaf in ipairs(leaves_of(run, statement)) do
      leaves[#leaves + 1] = leaf
    end
    run:execute(statement)
  end
  for i, leaf in ipairs(leaves) do
    local declared, value = declared_as(run, leaf), access.read(run, variable_of(run, leaf), WHOLE)
    if not values.same_shape(values.shape(value), leaf.shape) then
      frames.fault(
        "%s is empty, but was given the size %s",
        leaf.name,
        values.describe(values.shape(value))
      )
    end
    constraints.check(run, leaf.name, declared, value)
    named[i] = { name = leaf.name, value = value }
  end
  return named
end

---Reads the data, and works out the transformed data.
---@param program sgbl.stan.Program
---@param given table
---@param rng sgbl.Rng
---@return sgbl.stan.Run
function blocks.prepare(program, given, rng)
  local run = Run.new()
  run.rng = rng
  run:report(function()
    for _, node in ipairs(program.blocks.data) do
      for _, leaf in ipairs(leaves_of(run, node)) do
        local entry = given[node.name]
        if entry == nil and values.product(leaf.shape) > 0 then
          frames.fault('the data has no "%s"%s', node.name, spelling.hint(node.name, given))
        end
        for _, step in ipairs(leaf.path) do
          entry = data.part(entry, step.dims, step.position)
        end
        local value = data.read(leaf.name, entry, leaf.shape, leaf.type.form == "int")
        variable_of(run, leaf).value = value
        constraints.check(run, leaf.name, declared_as(run, leaf), value)
      end
    end
    run_block(run, program.blocks["transformed data"])
  end)
  return run
end

---@param name string
---@param shape integer[]
---@return sgbl.Block
local function block_of(name, shape)
  return {
    name = name,
    rank = #shape,
    shape = shape,
    rows = shape[1] or 1,
    cols = values.product(shape, 2),
  }
end

---@param program sgbl.stan.Program
---@param run sgbl.stan.Run
---@return sgbl.stan.Leaf[] parameters
local function list_parameters(program, run)
  local leaves = {}
  for _, node in ipairs(program.blocks.parameters) do
    for _, leaf in ipairs(leaves_of(run, node)) do
      leaf.free_shape = constraints.free_shape({ form = leaf.type.form, shape = leaf.shape })
      leaves[#leaves + 1] = leaf
    end
  end
  return leaves
end

---@param run sgbl.stan.Run
---@param leaves sgbl.stan.Leaf[]
---@return sgbl.Value x
---@return sgbl.Block[] layout
---@return table[] named
local function record_parameters(run, leaves)
  local layout, named, nodes, dimension, offset = {}, {}, {}, 0, 0
  for _, leaf in ipairs(leaves) do
    dimension = dimension + values.product(leaf.free_shape)
  end
  local x = graph.input(math.max(dimension, 1))
  for _, leaf in ipairs(leaves) do
    local declared, size = declared_as(run, leaf), values.product(leaf.free_shape)
    local value = values.new(0, leaf.shape)
    if values.product(leaf.shape) > 0 then
      local u = #leaf.shape == 0 and x[offset + 1]
        or size > 0 and x:slice(offset + 1, offset + size)
      local log_jacobian
      value, log_jacobian, nodes[leaf.name] =
        constraints.constrain(declared, u and graph.label(u, leaf.name) or arrays.zeros(0))
      run.jacobian = run.jacobian
        + graph.label(log_jacobian, ('the log Jacobian of "%s"'):format(leaf.name), true)
      layout[#layout + 1], offset = block_of(leaf.name, leaf.free_shape), offset + size
    end
    variable_of(run, leaf).value, named[#named + 1] = value, { name = leaf.name, value = value }
  end
  if dimension == 0 then
    layout[#layout + 1], run.jacobian = block_of(UNUSED, {}), run.jacobian - x[1] ^ 2 / 2
  end
  meaning.declare(nodes)
  return x, layout, named
end

---@param path string of the program
---@param lists table[][] of named values
---@param failure sgbl.Value not 0 where the last list is void
---@return sgbl.Value outputs
---@return sgbl.Block[] layout
local function record_outputs(path, lists, failure)
  local parts, layout = {}, {}
  for k, list in ipairs(lists) do
    for _, output in ipairs(list) do
      local shape = values.shape(output.value)
      if values.product(shape) > 0 then
        local flat = #shape > 0 and values.flat(output.value) or output.value
        local may_fail = k == #lists and type(failure) ~= "number"
        parts[#parts + 1] = may_fail and trace.operations.where(failure, 0 / 0, flat) or flat
        layout[#parts] = block_of(output.name, shape)
      end
    end
  end
  if #parts == 0 then
    errors.raise("invalid", "sgbl.stan", "%s has no parameters and no generated quantities", path)
  end
  return arrays.concat(parts), layout
end

---@class (private) sgbl.stan.Variant
---@field keeps_turns? boolean see sgbl.stan.Run
---@field is_normalized? boolean every density keeps its constants
---@field left_out? sgbl.Array the elements of `log_lik` to take from the density

---@param program sgbl.stan.Program
---@param prepared sgbl.stan.Run
---@param variant sgbl.stan.Variant
---@return userdata handle
---@return sgbl.stan.Leaf[] parameters
---@return { skips_turns: boolean?, drops_constants: boolean? } notes
function blocks.record(program, prepared, variant)
  local _ <close> = trace.open("sgbl.stan", 0)
  local run = Run.new(prepared)
  run.keeps_turns, run.is_normalized = variant.keeps_turns, variant.is_normalized
  return run:report(function()
    local leaves = list_parameters(program, run)
    local x, layout, parameters = record_parameters(run, leaves)
    local transformed = run_block(run, program.blocks["transformed parameters"])
    for _, statement in ipairs(program.blocks.model) do
      run:execute(statement)
    end
    local target, jacobian = run.target, run.jacobian
    local notes = { skips_turns = run.skips_turns, drops_constants = run.drops_constants }
    run.target = 0
    local generated = run_block(run, program.blocks["generated quantities"])
    run.node = nil
    local outputs, output_layout =
      record_outputs(program.path, { parameters, transformed, generated }, run.target)
    local prior, likelihood = native.split(target)
    for _, list in ipairs(variant.left_out and { transformed, generated } or {}) do
      for _, output in ipairs(list) do
        if output.name == "log_lik" then
          prior = prior - values.flat(output.value):take(variant.left_out):sum()
        end
      end
    end
    local handle =
      graph.finish(x, jacobian + prior, jacobian, likelihood, outputs, layout, output_layout)
    return handle, leaves, notes
  end)
end

---Runs the model block on plain numbers.
---@param program sgbl.stan.Program
---@param prepared sgbl.stan.Run
---@param leaves sgbl.stan.Leaf[]
---@param given table<string, number|sgbl.Array> the constrained parameters
---@return sgbl.LawUse[]
function blocks.uses(program, prepared, leaves, given)
  local run = Run.new(prepared)
  run.rng, run.is_normalized, run.uses = prepared.rng, true, {}
  run:report(function()
    for _, leaf in ipairs(leaves) do
      variable_of(run, leaf).value = values.product(leaf.shape) > 0
          and values.of_plain(given[leaf.name])
        or values.new(0, leaf.shape)
    end
    run_block(run, program.blocks["transformed parameters"])
    for _, statement in ipairs(program.blocks.model) do
      run:execute(statement)
    end
  end)
  return run.uses
end

---@param prepared sgbl.stan.Run
---@param leaves sgbl.stan.Leaf[]
---@param given table<string, number|sgbl.Array> the constrained parameters
---@return table<string, number|sgbl.Array>
function blocks.unconstrain(prepared, leaves, given)
  local run, free = Run.new(prepared), { [UNUSED] = 0 }
  run.rng = prepared.rng
  run:report(function()
    for _, leaf in ipairs(leaves) do
      local declared, size = declared_as(run, leaf), values.product(leaf.free_shape)
      local value = values.product(leaf.shape) > 0 and values.of_plain(given[leaf.name])
        or values.new(0, leaf.shape)
      local u = size > 0 and constraints.unconstrain(declared, value) or arrays.zeros(0)
      variable_of(run, leaf).value = value
      free[leaf.name] = type(u) == "number" and u or u:copy():reshape(table.unpack(leaf.free_shape))
    end
  end)
  return free
end

return blocks
