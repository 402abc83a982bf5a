---The state of a program that is being lowered: what is known is worked out at once, and the rest
---is recorded. A condition on data narrows the lanes. Under one that depends on parameters or draws
---both sides are recorded, and each write chooses between its value and the old one.
local arrays = require("sgbl.array")
local cells = require("sgbl.native.cells")
local errors = require("sgbl.errors")
local frames = require("sgbl.stan.lower.frames")
local graph = require("sgbl.native.graph")
local laws = require("sgbl.native.laws")
local native = require("sgbl.native.stan")
local source = require("sgbl.stan.source")
local trace = require("sgbl.trace")
local values = require("sgbl.stan.lower.values")
local variables = require("sgbl.stan.lower.variables")

---@class (private) sgbl.stan.Condition
---@field value sgbl.stan.Value
---@field is_negated boolean
---@field own_serial integer later variables end with it, so it does not matter to them
---@field serial integer the largest of those, out to the first condition
---@field outer? sgbl.stan.Condition

---Variables that are 1 in the lanes that have left the function, the loop, or its turn.
---@class (private) sgbl.stan.Jumps
---@field returned? sgbl.stan.Variable
---@field result? sgbl.stan.Variable
---@field broke? sgbl.stan.Variable
---@field continued? sgbl.stan.Variable

---@class (private) sgbl.stan.Run
---@field scope table<sgbl.stan.Node, sgbl.stan.Variable> by declaration
---@field frame sgbl.stan.Frame
---@field condition? sgbl.stan.Condition the innermost
---@field jumps sgbl.stan.Jumps
---@field target sgbl.Value -inf after a rejection
---@field jacobian sgbl.Value
---@field node sgbl.stan.Node where an error would be
---@field serial integer of the latest variable
---@field turns integer of all loops with lanes so far
---@field undo table[] the writes of those that are running
---@field plans table<sgbl.stan.Node, sgbl.stan.Plan>
---@field depth integer of calls
---@field serial_loops integer how many loops around the statement take one turn after another
---@field is_in_region? boolean
---@field is_normalized? boolean within a user's _lpdf that was called as such
---@field use? "assigned"|"operand"|"argument" of the expression, unless it is only added up
---@field rng? sgbl.Rng for draws that are made at once
---@field skips_turns? boolean the target has had a term in only some turns of a loop
---@field drops_constants? boolean some density has been taken without them
---@field keeps_turns? boolean such terms have a 0 for each other turn, so that rows are turns
---@field uses? sgbl.LawUse[] if there is such a list, it gets each law that is applied
---@field call function these four are set by sgbl.stan.lower.statements
---@field enter function
---@field evaluate fun(run: sgbl.stan.Run, node: sgbl.stan.Node): any
---@field execute fun(run: sgbl.stan.Run, statement: sgbl.stan.Node): boolean?
local Run = {}
Run.__index = Run

local ROOT = frames.ROOT
local operations = trace.operations

local SAVED = {
  "scope",
  "frame",
  "condition",
  "jumps",
  "target",
  "jacobian",
  "depth",
  "serial_loops",
  "is_in_region",
  "is_normalized",
  "use",
}

---@param outer? sgbl.stan.Run whose variables it sees
---@return sgbl.stan.Run
function Run.new(outer)
  local run = { frame = ROOT, jumps = {}, target = 0, jacobian = 0, undo = {}, plans = {} }
  run.scope = setmetatable({}, { __index = outer and outer.scope })
  run.serial, run.turns, run.depth, run.serial_loops = outer and outer.serial or 0, 0, 0, 0
  return setmetatable(run, Run)
end

---@return table
function Run:save()
  local saved = {}
  for _, key in ipairs(SAVED) do
    saved[key] = self[key]
  end
  saved.use_count = self.uses and #self.uses
  return saved
end

---@param saved table
function Run:restore(saved)
  for _, key in ipairs(SAVED) do
    self[key] = saved[key]
  end
  while self.uses and #self.uses > saved.use_count do
    table.remove(self.uses)
  end
end

---Names the line for the nodes that follow.
---@param node sgbl.stan.Node
function Run:move_to(node)
  self.node = node
  if not self.rng then
    node.line = node.line or source.locate(node.at)
    native.move_to(node.at.source.path, node.line)
  end
end

---@param value sgbl.stan.Value
---@return sgbl.stan.Variable
function Run:declare(value)
  self.serial = self.serial + 1
  return variables.new(value, self.frame, self.serial)
end

---Goes on only where a truth value holds. The caller puts back `frame` and `condition`.
---@param truth sgbl.stan.Value
---@param is_negated boolean
---@param serial integer
---@return boolean goes_on in some lane, for some parameters
function Run:narrow(truth, is_negated, serial)
  if type(truth) == "number" then
    return (truth ~= 0) ~= is_negated
  elseif not values.is_known(truth) then
    local outer = self.condition
    self.condition = {
      value = truth,
      is_negated = is_negated,
      own_serial = serial,
      serial = math.max(serial, outer and outer.serial or 0),
      outer = outer,
    }
    return true
  end
  local lanes = (is_negated and operations.eq or operations.ne)(values.flat(truth), 0):find()
  if #lanes > 0 and #lanes < self.frame.count then
    self.frame = frames.new(self.frame, lanes)
  end
  return #lanes > 0
end

---`value` where the conditions hold that matter to a variable, and `otherwise` elsewhere.
---@param value sgbl.stan.Value
---@param otherwise sgbl.stan.Value
---@param serial integer
---@return sgbl.stan.Value
function Run:choose(value, otherwise, serial)
  local condition = self.condition
  while condition do
    if condition.own_serial >= serial then
      local truth = values.lift(condition.value, self.frame)
      local choose = type(truth) == "table" and operations.where or operations.branch
      if condition.is_negated then
        value = values.each(choose, truth, otherwise, value)
      else
        value = values.each(choose, truth, value, otherwise)
      end
    end
    condition = condition.outer
  end
  return value
end

---@param value sgbl.stan.Value
---@param sum "target"|"jacobian"
function Run:increment(value, sum)
  local each = self:choose(values.sum(value), 0, 0)
  local turns = sum == "target" and frames.turns_of(self.frame)
  self.skips_turns = self.skips_turns or turns and true
  if turns and self.keeps_turns then
    local lanes = arrays.zeros(self.frame.turns)
    lanes[turns] = arrays.range(#turns)
    local terms = values.flat(values.stretch(each, self.frame, 1, 1)):take(arrays.maximum(lanes, 1))
    self.target = self.target + operations.where(lanes:gt(0), terms, 0):sum()
  else
    self[sum] = self[sum] + values.total(each, self.frame)
  end
end

---@param gates sgbl.stan.Value 0, or -inf for the parameters that are rejected
---@param cause string
function Run:rule_out(gates, cause)
  local term = values.total(self:choose(gates, 0, 0), self.frame)
  if type(term) ~= "number" then
    local text = ("the rejection at %s (%s)"):format(source.describe(self.node.at), cause)
    self.target = self.target + graph.label(term, text, true)
  elseif term ~= 0 then
    frames.fault("%s", cause)
  end
end

---Rejects the parameters for which a truth value and the conditions hold.
---@param truth sgbl.stan.Value
---@param cause string
function Run:reject(truth, cause)
  self:rule_out(values.each(operations.where, truth, -math.huge, 0), cause)
end

---Calls `action`, which was reached under conditions beyond `outer`. If those depend on parameters,
---a fault only rejects the ones that lead to it.
---@param outer? sgbl.stan.Condition
---@param action function
---@param ... any
---@return any
function Run:guard(outer, action, ...)
  if self.condition == outer then
    return action(...)
  end
  local saved = self:save()
  local ok, result = pcall(action, ...)
  if ok then
    return result
  elseif type(result) ~= "table" or result.signal ~= "fault" then
    error(result, 0)
  elseif saved.frame ~= ROOT then
    frames.abandon()
  end
  self:restore(saved)
  self:reject(1, result.text)
  return nil
end

---Calls `action` where a truth value holds, if anywhere.
---@param truth sgbl.stan.Value
---@param is_negated boolean
---@param action function
---@param ... any
---@return any
function Run:where(truth, is_negated, action, ...)
  local frame, condition = self.frame, self.condition
  local result = self:narrow(truth, is_negated, self.serial) and self:guard(condition, action, ...)
  self.frame, self.condition = frame, condition
  return result
end

---Narrows to the lanes that have not set a flag.
---@param flag? sgbl.stan.Variable
---@param serial? integer of the last variable that it matters to (default: those before the flag)
---@return boolean goes_on
function Run:unless(flag, serial)
  return not flag
    or self:narrow(variables.read(self, flag, variables.WHOLE), true, serial or flag.serial)
end

---Stan's tests are false of a NaN, but for `!=`.
---@param value sgbl.stan.Value
---@return sgbl.stan.Value truth 1 or 0
function Run.truth(value)
  return values.each(function(x)
    if type(x) == "number" then
      return x ~= 0
    end
    return operations.settled(operations.ne(x, 0), 1)
  end, value)
end

---@param law any an sgbl distribution
---@param count? integer
---@return sgbl.Value
function Run:draw(law, count)
  local draws = laws.sample(law, self.rng, count)
  return draws
end

---Calls a function of uniform values for each lane, and joins the results.
---@param action fun(...): sgbl.stan.Value
---@param arguments sgbl.stan.Value[]
---@return sgbl.stan.Value
function Run:for_each_lane(action, arguments)
  local frame, results = self.frame, {}
  for lane = 1, frame.count do
    local own = {}
    for i, value in ipairs(arguments) do
      local first = values.frame(value) and (lane - 1) * value.size + 1
      own[i] = first and values.gather(value, first, value.shape) or value
    end
    local result = action(table.unpack(own))
    local is_tuple = type(result) == "table" and result.parts
    if
      is_tuple or not values.same_shape(values.shape(result), values.shape(results[1] or result))
    then
      frames.abandon()
    end
    results[lane] = result
  end
  local all = values.joined(results).cells
  return values.of_cells(all, values.shape(results[1]), frame, (cells.kinds(all)))
end

---Calls `action`, and gives any error the place in the program that was reached.
---@param action function
---@param ... any
---@return any ...
function Run:report(action, ...)
  local results = table.pack(pcall(action, ...))
  local problem = results[2]
  if results[1] then
    return table.unpack(results, 2, results.n)
  elseif type(problem) == "table" and problem.signal == "fault" then
    source.fail(self.node, "%s", problem.text)
  end
  local kind = errors.kind(problem)
  if not self.node or kind == "interrupted" or type(problem) ~= "string" then
    error(problem, 0)
  end
  local cause = errors.cause(problem)
  if kind == "limit" then
    cause =
      cause:gsub(": replace loops over scalars.*", ", and this loop's turns depend on each other")
  end
  source.raise(kind, self.node, "%s", cause)
end

return Run
