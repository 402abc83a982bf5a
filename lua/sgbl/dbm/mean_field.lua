---The data's side of a deep Boltzmann machine: independent hidden units that stand for the
---posterior, and the bounds that they give.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local call_as = require("sgbl.base.call_as")
local chunks = require("sgbl.dbn.stack").chunks
local join = require("sgbl.base.join")
local native = require("sgbl.native.dbm")
local progress = require("sgbl.progress").progress

local mean_field = {}

---Any means give a true bound, and these cost it about a hundredth of a nat.
mean_field.QUICK = { tolerance = 0.01, rounds = 30 }
local THOROUGH = { tolerance = 1e-5, rounds = 300 }

---Each call packs the weights, which takes as long as some tens of rows.
local ROWS_PER_CHUNK_ROW = 8

local BY_COLUMN = { over = "columns" }

---Yields the first and last row of each chunk.
---@param own sgbl.DbmModel
---@param rows integer
---@param draws? integer for each row, which take a bit a unit
---@return fun(): integer?, integer
local function chunks_of(own, rows, draws)
  local width = own.flat.visible * (1 + (draws or 0) // 32) + own.flat.hidden + 8 * (draws or 0)
  return chunks(rows, math.ceil(width / ROWS_PER_CHUNK_ROW))
end

---@param caller string
---@param own sgbl.DbmModel
---@param rows sgbl.Array
---@param layer integer
---@return sgbl.Array
function mean_field.means(caller, own, rows, layer)
  local features = arrays.zeros(rows.rows, own.sizes[layer + 1])
  for first, last in chunks_of(own, rows.rows) do
    local means =
      call_as(caller, native.means, own.flat, own.sizes, rows:slice(first, last), THOROUGH)
    features:slice(first, last):assign(means[layer])
  end
  return features
end

---States of the even layers: each row of data, and a draw of the hidden ones from its means.
---@param caller string
---@param own sgbl.DbmModel
---@param rows sgbl.Array
---@param seed sgbl.Seed
---@param step? integer
---@return sgbl.Array
function mean_field.complete(caller, own, rows, seed, step)
  local request = join(mean_field.QUICK, { copies = 1, seed = seed, step = step })
  return call_as(caller, native.draws, own.flat, own.sizes, rows, request).states
end

---The classic bound, plus log Z: the means' entropy less their energy. At the odd layers' best
---means, that is the even layers' entropy less the RBM's free energy.
---@param caller string
---@param own sgbl.DbmModel
---@param rows sgbl.Array
---@return sgbl.Array
function mean_field.classic_bounds(caller, own, rows)
  local bounds = arrays.zeros(rows.rows)
  for first, last in chunks_of(own, rows.rows) do
    local part, bound = rows:slice(first, last), bounds:slice(first, last)
    local means = call_as(caller, native.means, own.flat, own.sizes, part, THOROUGH)
    local even = { part:to("double") }
    for layer = 2, #means, 2 do
      local on = means[layer]:to("double")
      bound:add_scaled(-1, (on:emul(on:log()) + (1 - on):emul((1 - on):log())):sum(BY_COLUMN))
      table.insert(even, on)
    end
    bound:add_scaled(-1, call(caller, "free_energy", own.flat, arrays.concat(even, BY_COLUMN)))
  end
  return bounds
end

---The log of the mean importance weight of each row's draws, with the odd layers summed out.
---@param caller string
---@param own sgbl.DbmModel
---@param rows sgbl.Array
---@param draws integer for each row
---@param seed sgbl.Seed
---@return sgbl.Array bounds plus log Z
---@return sgbl.Array variances of them, to first order
function mean_field.weighted_bounds(caller, own, rows, draws, seed)
  local bounds, variances = arrays.zeros(rows.rows), arrays.zeros(rows.rows)
  local copies = #own.sizes > 2 and draws or 1
  local request = join(THOROUGH, { copies = copies, seed = seed, weighs = true })
  local bar <close> = progress(rows.rows, { label = caller })
  for first, last in chunks_of(own, rows.rows, copies) do
    request.step = first
    local drawn =
      call_as(caller, native.draws, own.flat, own.sizes, rows:slice(first, last), request)
    local log_weights = -call(caller, "free_energy", own.flat, drawn.states) - drawn.log_chances
    log_weights = log_weights:reshape(last - first + 1, copies)
    local totals = log_weights:logsumexp(BY_COLUMN)
    local excess = (log_weights - totals:as_column()):exp() - 1 / copies
    bounds:slice(first, last):assign(totals - math.log(copies))
    variances:slice(first, last):assign(excess:emul(excess):sum(BY_COLUMN))
    bar:update(last)
  end
  return bounds, variances
end

return mean_field
