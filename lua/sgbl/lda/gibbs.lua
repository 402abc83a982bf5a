---Collapsed Gibbs sampling as a method of `Lda:fit`. An iteration is a sweep over all the tokens.
local arrays = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local native = require("sgbl.native.lda_chain")
local priors = require("sgbl.lda.priors")
local seeds = require("sgbl.seeds")
local svi = require("sgbl.lda.methods").by_name.svi

local gibbs = { rules = {} }

---Sweeps between states that are averaged, and between steps of the priors. Neighboring states are
---much alike. The first few all count, so that a short run wastes none.
local THIN, UNTHINNED = 4, 16

---A state counts in proportion to this power of its sweep, so the start fades whenever a run ends.
local AVERAGING = 2

---Sweeps under the starting topics, which give each token its first topic.
local FIRST_SWEEPS = 2

local DEFAULT_SWEEPS, SWEEPS_BETWEEN_SCORES = 200, 20

---SVI improves a new model's start by so many updates for each token that a weight has on average.
---With less than one token it would tie rare words to their first topics, and so makes none.
local START_UPDATES, MOST_START_UPDATES = 4, 100
local START_OPTIONS = { local_iterations = 20 }

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param seed sgbl.Seed
---@return integer documents seen
local function start_by_svi(lda, documents, seed)
  local options = check.options(documents.caller, START_OPTIONS, svi.rules)
  options.seed = seeds.child(seed, "svi")
  local stepper, seen = svi.new(lda, documents, options), 0
  local tokens_per_weight = documents.tokens // (lda.weights.rows * lda.weights.cols)
  for iteration = 1, math.min(START_UPDATES * tokens_per_weight, MOST_START_UPDATES) do
    seen = seen + stepper.step(iteration)
  end
  return seen
end

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param options table
---@return sgbl.LdaStepper
function gibbs.new(lda, documents, options)
  local caller, words, topics = documents.caller, lda.weights.rows, lda.weights.cols
  if not documents.matrix then
    local problem = 'the method "gibbs" holds every token in memory: read the corpus by sgbl.load, '
      .. 'or stream it with "svi"'
    check.fail(caller, problem)
  end

  ---@param name string of the C function
  ---@param ... any
  ---@return any
  local function call(name, ...)
    return call_as(caller, native[name], lda.weights, priors.alpha_by_topic(lda), lda.eta, ...)
  end

  local chain, usual = call("new", documents.matrix), priors.usual(topics)
  local carried = { weight = 0, totals = arrays.zeros(topics) }

  ---@param name "alpha"|"eta"
  local function learn(name)
    if priors.is_free(lda, name) then
      priors.set_learned(lda, name, call("next_" .. name, chain, usual[name]))
    end
  end

  ---@param weight number
  local function average(weight)
    carried.proportions = carried.proportions or arrays.zeros(documents.rows, topics)
    lda.variance = lda.variance or arrays.zeros(words, topics)
    carried.weight = carried.weight + weight
    local share = weight / carried.weight
    call("average", chain, share, carried.totals, lda.variance, carried.proportions)
  end

  return {
    per_epoch = 1,
    evaluate_every = SWEEPS_BETWEEN_SCORES,
    default_iterations = DEFAULT_SWEEPS,
    carried = carried,
    chain = {
      state = function()
        return { topics = call_as(caller, native.get, chain) }
      end,
      restore = function(_, state)
        call_as(caller, native.set, chain, state.topics)
      end,
    },
    start = function()
      return start_by_svi(lda, documents, options.seed)
    end,
    step = function(sweep)
      if sweep == 1 then
        call("start", chain, FIRST_SWEEPS, options.seed)
      end
      call("sweep", chain, seeds.child(options.seed, sweep))
      if sweep % THIN == 0 then
        learn("alpha")
        learn("eta")
      end
      local stands_for = sweep <= UNTHINNED and 1 or THIN
      if sweep % stands_for == 0 then
        average(stands_for * sweep ^ AVERAGING)
      end
      return documents.filled
    end,
  }
end

return gibbs
