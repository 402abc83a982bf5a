---Draws together with the rows of their model. All checks and comparisons read this.
local array = require("sgbl.array")
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local draws_class = require("sgbl.draws.class")
local listed_rows = require("sgbl.checking.listed_rows")
local model_rows = require("sgbl.checking.model_rows")
local points_of = require("sgbl.draws.points")
local provenance = require("sgbl.model.provenance")
local sharded = require("sgbl.model.sharded")
local split = require("sgbl.model.split")

---@class (private) sgbl.Subject
---@field caller string
---@field draws sgbl.Draws
---@field count integer of the rows
---@field source? sgbl.RowSource nil if there is only the draws' own `log_lik`
---@field stored? sgbl.Array the columns of that, if it is to be read
---@field row_numbers? sgbl.Array
---@field is_given boolean whether the model is another than that which made the draws
---@field all_points? sgbl.Array
local Subject = {}
Subject.__index = Subject

local subject = {}

subject.rules = { model = { sharded.any_rule }, shards = { split.count_rule } }

local TOLERANCE, PRIOR_REACH = 1e-7, 0.01

local NO_MODEL = 'these draws came without their model and have no log_lik: give option "model"'
local FROM_SHARDS =
  'these draws were made from shards: give the model of all the rows as option "model"'
local NO_ROWS = "the model has no rows: give sgbl.model its `data`, or generate a vector log_lik"
local NO_RESPONSE = "the likelihood applies no law to the data that would show its response"
local NO_LAW = "no one law gives each row's likelihood, so there is none to draw from: give option "
  .. '"simulate", as a function or as the name of a generated value'

---@param picks? sgbl.Array numbers of draws (default all)
---@return sgbl.Array
function Subject:points(picks)
  if not self.all_points then
    local model = assert(self.source).model --[[@as sgbl.Model]]
    local points = draws_class.contents(self.draws).unconstrained
      or points_of(self.caller, model, self.draws)
    if points.cols ~= model.dimension then
      local text = "the model has %d unconstrained parameters, and the draws have %d"
      check.fail(self.caller, text, model.dimension, points.cols)
    end
    self.all_points = points:to("double"):set_labels({})
  end
  local all = self.all_points --[[@as sgbl.Array]]
  return picks and all:take(picks) or all
end

---Three points that lie apart. A vague prior's draws are drawn in, since the likelihood overflows
---at them.
---@return sgbl.Array
function Subject:probes()
  local probes = self:points(array.vector({ 1, (self.draws.count + 1) // 2, self.draws.count }))
  if assert(self.source).power == 0 then
    probes = probes * math.min(1, PRIOR_REACH / probes:abs():max())
  end
  return probes
end

---@param rows? sgbl.Array
---@return sgbl.Array
function Subject:rows(rows)
  if not rows then
    return array.range(self.count)
  end
  rows = array.vector(rows):to("double")
  local is_row = rows:ge(1) & rows:le(self.count) & rows:eq(rows:round())
  if #rows == 0 or not is_row:all() then
    local given = #rows > 0 and check.describe(rows[is_row:argmin()]) or "none"
    check.fail(self.caller, "expected row numbers from 1 to %d, got %s", self.count, given)
  end
  return rows
end

---@param rows? sgbl.Array (default all)
---@param picks? sgbl.Array numbers of draws (default all)
---@return sgbl.Array terms with a row for each draw
function Subject:log_likelihood(rows, picks)
  rows = self:rows(rows)
  if not self.stored then
    return assert(self.source):terms(self:points(picks), rows)
  end
  local terms = draws_class.contents(self.draws).values:columns(self.stored:take(rows))
  return (picks and terms:take(picks) or terms):set_labels({})
end

---@param rows? sgbl.Array (default all)
---@return sgbl.Response?
---@return string? why not
function Subject:response(rows)
  local source = self.source
  local found = source and source:response(self:probes(), self:rows(rows))
  return found, not found and (source and NO_RESPONSE or NO_MODEL) or nil
end

---@param rows? sgbl.Array (default all)
---@param picks? sgbl.Array numbers of draws (default all)
---@param seed sgbl.Seed
---@return sgbl.Array replicates with a row for each draw
function Subject:replicates(rows, picks, seed)
  local source = self.source or check.fail(self.caller, NO_MODEL)
  ---@cast source -?
  local probes = self:probes()
  local replicates = source:replicates(probes, self:points(picks), self:rows(rows), seed)
  if not replicates then
    check.fail(self.caller, NO_LAW)
  end
  return replicates --[[@as sgbl.Array]]
end

---The model of all the rows that draws follow, and the number of its shards.
---@param caller string
---@param draws sgbl.Draws
---@return any model
---@return integer? shards
---@return string? why there is none
local function model_of(caller, draws)
  local parts, model, is_from_shards = draws_class.contents(draws)
  local kind = model and class.kind_of(model) or {}
  if kind.shards then
    return kind.shards.source, kind.shards.count
  elseif is_from_shards and kind.shard_of then
    return kind.shard_of.model, kind.shard_of.count
  elseif is_from_shards and parts.combination then -- its model may be any shard's
    return nil, nil, FROM_SHARDS
  end
  local fitted_on = draws.fitted_on or {}
  if not model and fitted_on.formula and not fitted_on.is_derived then
    model = require("sgbl.formula").rebuild(caller, draws)
  end
  return model, nil, not model and NO_MODEL or nil
end

---@param caller string
---@param model any
---@param shards? integer
---@return sgbl.RowSource?
local function rows_of(caller, model, shards)
  if sharded.rule.accepts(model) then
    shards = shards
      or sharded.latest_count(model)
      or check.fail(
        caller,
        'the model\'s `data` is a function, so give option "shards" their number'
      )
    ---@cast shards -?
    return require("sgbl.checking.sharded_rows")(caller, model, shards)
  end
  local rows = model and model_rows.new(caller, model)
  return rows and rows.count > 0 and rows or nil
end

---A model's own `log_lik` says what its author means by a row. If the rows that were found in the
---model say the same they serve in its place, since they know their groups.
---@param self sgbl.Subject
---@param listed sgbl.RowSource
---@param found? sgbl.RowSource
---@return sgbl.RowSource
local function preferred(self, listed, found)
  if not (found and found.count == listed.count) then
    return listed
  end
  self.source = listed
  local probes, rows = self:probes(), array.range(found.count)
  local own = listed:terms(probes, rows)
  return (found:terms(probes, rows) - own):abs():le(TOLERANCE * (1 + own:abs())):all() and found
    or listed
end

---@param caller string
---@param draws sgbl.Draws
---@param options { model: any, shards: integer? } checked
---@return sgbl.Subject?
---@return string? why there is none
function subject.find(caller, draws, options)
  local parts = draws_class.contents(draws)
  if not parts.values then
    return nil, "the draws were not kept; there are only mean, sd and summary"
  end
  local own, shards, why = model_of(caller, draws)
  local model = options.model or own
  if options.model and class.rule.accepts(model) and class.kind_of(model).shards then
    local job = class.kind_of(model).shards
    model, shards = job.source, job.count
  end
  local self = { caller = caller, draws = draws, is_given = model ~= own }
  setmetatable(self, Subject)
  local found = rows_of(caller, model, options.shards or shards)
  local listed = class.rule.accepts(model) and listed_rows.new(caller, model)
  self.source = listed and preferred(self, listed, found) or found
  if not self.source or self.source == listed and not self.is_given then
    self.stored = listed_rows.columns_among(draws.names)
  end
  if not (self.source or self.stored) then
    return nil, model and NO_ROWS or why
  end
  self.count = self.source and self.source.count or #self.stored
  local known = self.source and self.source.model
  if known then
    local fitted_on, numbers = class.fitted_on(known), class.kind_of(known).row_numbers
    provenance.check_alike(caller, fitted_on, draws.fitted_on, "the model", "the draws")
    self.row_numbers = numbers and #numbers == self.count and array.vector(numbers) or nil
  end
  return self
end

---@param caller string
---@param draws sgbl.Draws
---@param options { model: any, shards: integer? } checked
---@return sgbl.Subject
function subject.of(caller, draws, options)
  local found, why = subject.find(caller, draws, options)
  if not found then
    check.fail(caller, "%s", why)
  end
  return found --[[@as sgbl.Subject]]
end

return subject
