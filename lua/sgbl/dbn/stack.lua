---Moves rows up and down a list of RBMs, a chunk at a time so that memory stays small.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local model = require("sgbl.rbm.model")
local kinds = require("sgbl.rbm.units")

local stack = {}

local CHUNK_VALUES, FEWEST_CHUNK_ROWS = 1 << 18, 64

---Checks that `layers` is a list of RBMs that fit onto each other, and returns a copy of the list.
---@param caller string
---@param layers any
---@return sgbl.Rbm[]
function stack.check(caller, layers)
  check.argument(caller, "layers", layers, check.table)
  local count = 0
  for _ in pairs(layers) do
    count = count + 1
  end
  local list, level_of = {}, {}
  for level = 1, math.max(count, 1) do
    local rbm, below = layers[level], list[level - 1]
    model.of(caller, rbm, ("layers[%d]"):format(level))
    if level_of[rbm] then
      check.fail(caller, "layers %d and %d are the same RBM; use a copy", level_of[rbm], level)
    elseif rbm.column_units then
      check.fail(caller, 'layer %d has "column_units", which a deep belief net cannot take', level)
    elseif not kinds.hidden(rbm).draw then
      local format = "layer %d has %s hidden units, but those of a DBN are binary or spin"
      check.fail(caller, format, level, rbm.hidden_units)
    elseif below and (below.hidden ~= rbm.visible or below.hidden_units ~= rbm.visible_units) then
      local format = "layer %d has %d %s hidden units, but the layer above is an %s"
      check.fail(caller, format, level - 1, below.hidden, below.hidden_units, tostring(rbm))
    end
    list[level], level_of[rbm] = rbm, level
  end
  return list
end

---Data for the bottom layer. Every value is checked here, where an error can name its true row.
---@param caller string
---@param name string
---@param layers sgbl.Rbm[]
---@param data any
---@return sgbl.Array
function stack.rows(caller, name, layers, data)
  local own = model.of(caller, layers[1])
  local rows = model.rows(caller, name, own, data)
  if rows.rows > 0 then
    model.independent_bias(caller, own, rows)
  end
  return rows
end

---Yields the first and last row of each chunk.
---@param rows integer
---@param width integer values that the work takes for each row
---@return fun(): integer?, integer
function stack.chunks(rows, width)
  local size, last = math.max(CHUNK_VALUES // width, FEWEST_CHUNK_ROWS), 0
  return function()
    local first = last + 1
    last = math.min(last + size, rows)
    return first <= rows and first or nil, last
  end
end

---@param layers sgbl.Rbm[]
---@return integer
function stack.most_hidden(layers)
  local most = 1
  for _, rbm in ipairs(layers) do
    most = math.max(most, rbm.hidden)
  end
  return most
end

---@param rng sgbl.Rng
---@param units string "binary" or "spin"
---@param means sgbl.Array
---@return sgbl.Array
function stack.draw(rng, units, means)
  return assert(kinds.HIDDEN[units].draw)(rng, means)
end

---Draws of the hidden units of layer `level`, given the data: all rows, `copies` times over.
---@param layers sgbl.Rbm[]
---@param level integer
---@param data sgbl.Array
---@param copies integer
---@param rng sgbl.Rng
---@return sgbl.Array
function stack.draw_up(layers, level, data, copies, rng)
  local storage = kinds.hidden(layers[level]).storage or "float"
  local draws = arrays.zeros(copies * data.rows, layers[level].hidden, { storage = storage })
  local width = stack.most_hidden({ table.unpack(layers, 1, level) })
  for first, last in stack.chunks(data.rows, width) do
    local means = layers[1]:transform(data:slice(first, last))
    for copy = 0, copies - 1 do
      local states = stack.draw(rng, layers[1].hidden_units, means)
      for above = 2, level do
        states = stack.draw(rng, layers[above].hidden_units, layers[above]:transform(states))
      end
      draws:slice(copy * data.rows + first, copy * data.rows + last):assign(states)
    end
  end
  return draws
end

---The means of the hidden units of layer `level`, where each layer is given the means below it.
---@param layers sgbl.Rbm[]
---@param level integer
---@param data sgbl.Array
---@return sgbl.Array
function stack.means_up(layers, level, data)
  local features = arrays.zeros(data.rows, layers[level].hidden)
  for first, last in stack.chunks(data.rows, stack.most_hidden(layers)) do
    local means = layers[1]:transform(data:slice(first, last))
    -- Rbm:transform would refuse the means of spins, which are not states.
    for above = 2, level do
      local rbm = layers[above]
      local fields = means * rbm.weights + rbm.hidden_bias
      means = assert(kinds.hidden(rbm).means)(fields)
    end
    features:slice(first, last):assign(means)
  end
  return features
end

---@param rng sgbl.Rng
---@param rbm sgbl.Rbm
---@param hidden sgbl.Array
---@return sgbl.Array
local function draw_visible(rng, rbm, hidden)
  local means = rbm:inverse_transform(hidden)
  if rbm.visible_sd then
    return means + rbm.visible_sd:emul(rng:normal(means.rows, means.cols))
  elseif rbm.categories then
    local codes = rng:categorical(means:reshape(means.rows * rbm.visible, rbm.categories))
    return (codes --[[@as sgbl.Array]]):reshape(means.rows, rbm.visible)
  end
  return stack.draw(rng, rbm.visible_units, means)
end

---Draws of the bottom layer's visible units, given those of the top layer.
---@param layers sgbl.Rbm[]
---@param top_states sgbl.Array
---@param rng sgbl.Rng
---@return sgbl.Array
function stack.draw_down(layers, top_states, rng)
  local samples = arrays.zeros(top_states.rows, layers[1].visible)
  local width = math.max(layers[1].weights.rows, stack.most_hidden(layers))
  for first, last in stack.chunks(samples.rows, width) do
    local states = top_states:slice(first, last)
    for level = #layers - 1, 1, -1 do
      states = draw_visible(rng, layers[level], states)
    end
    samples:slice(first, last):assign(states)
  end
  return samples
end

return stack
