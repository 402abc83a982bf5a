---What a fit keeps in the holes of its data: a chain for each row, which moves on whenever the row
---is in a batch. The completed rows then give the gradient of the likelihood of the known values.
---
---The chains follow a running mean of the model. Were they quicker than the negative phase to feel
---a mode grow, they would flock there, and the gradient would make it grow further.
local call = require("sgbl.rbm.call")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local holes = require("sgbl.rbm.holes")
local ladder = require("sgbl.rbm.ladder")
local model = require("sgbl.rbm.model")
local native = require("sgbl.native.rbm_holes")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")

---Holes with so few states are drawn afresh, exactly.
local EXACT_STATES = 64
---What a row should get in a whole run. Rows that are seldom seen get more at each visit.
local SWEEPS_PER_RUN, FEWEST_SWEEPS, MOST_SWEEPS = 300, 3, 20
local JUMPS_PER_RUN, LEAST_JUMPING_SHARE = 40, 1 / 8
---Rows whose features are the targets of an update's jumps.
local PROBES = 32
---The running mean lags by this part of the run, and by so many updates at most.
local LAG_PART, LONGEST_LAG = 1 / 50, 40

---@class (private) sgbl.RbmFills
---@field caller string
---@field own sgbl.RbmModel
---@field data sgbl.Array with holes
---@field rows sgbl.Array complete, and live
---@field lagging sgbl.RbmRung
---@field lag number
---@field seed sgbl.Seed
---@field sweeps integer
---@field jumping_share number
local Fills = {}
Fills.__index = Fills

---@param iteration integer
---@param places sgbl.Array of the rows in the batch
---@return sgbl.Array batch complete
function Fills:next(iteration, places)
  local caller, batch = self.caller, self.rows:take(places)
  local own = ladder.model(self.own, self.lagging)
  call(caller, "blend", own, own, self.own, { share = 1 / math.min(iteration, self.lag) })
  local others = new_rng(seeds.child(self.seed, iteration)):integer(1, self.rows.rows, PROBES)
  call_as(caller, native.refill, own, self.data:take(places), {
    seed = self.seed,
    step = iteration,
    most_states = EXACT_STATES,
    probes = call(caller, "transform", own, self.rows:take(others)),
    sweeps = self.sweeps,
    jumping_rows = math.ceil(self.jumping_share * #places),
  }, batch)
  self.rows[places] = batch
  return batch
end

---@return table
function Fills:state()
  return { values = self.rows:take(self.data:isnan()), lagging = self.lagging }
end

---@param state table
function Fills:restore(state)
  local is_hole = self.data:isnan()
  self.lagging = ladder.read_rung(self.caller, "lagging", self.own, state.lagging)
  self.rows[is_hole] =
    model.check_like(self.caller, "values", self.rows:take(is_hole), state.values)
end

local fills = {}

---Refuses a column from which nothing can be learned.
---@param caller string
---@param own sgbl.RbmModel
---@param data sgbl.Array
function fills.check_columns(caller, own, data)
  local column = holes.are_in(data) and data:isnan():all({ over = "rows" }):find()[1]
  if column then
    local name = own.names and check.describe(own.names[column]) or ("%d"):format(column)
    check.fail(caller, "every value of column %s is missing; leave it out", name)
  end
end

---@param caller string
---@param own sgbl.RbmModel
---@param data sgbl.Array
---@param chosen table the checked options of the fit
---@return sgbl.RbmFills? fills nil if no value is missing
function fills.new(caller, own, data, chosen)
  if not holes.are_in(data) then
    return nil
  end
  local seed = seeds.child(chosen.seed, "fills")
  local visits = math.max(chosen.iterations * chosen.batch_size / data.rows, 1)
  local rows = holes.stand_ins(caller, own, data, seed)
  -- Bits take the gradient's quick path.
  local are_bits = units.visible(own).storage == "bits" and rows:eq(rows:round()):all()
  return setmetatable({
    caller = caller,
    own = own,
    data = data.storage == "sparse" and data:to("double") or data,
    rows = are_bits and rows:to("bits") or rows,
    lagging = ladder.rung(own),
    lag = math.min(math.max(LAG_PART * chosen.iterations, 1), LONGEST_LAG),
    seed = seed,
    sweeps = math.min(math.max(math.ceil(SWEEPS_PER_RUN / visits), FEWEST_SWEEPS), MOST_SWEEPS),
    jumping_share = math.min(math.max(JUMPS_PER_RUN / visits, LEAST_JUMPING_SHARE), 1),
  }, Fills)
end

return fills
