---The ways to fit LDA by updates of its weights. Each has its options and makes a stepper.
local arrays = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local minibatches = require("sgbl.lda.minibatches")
local model = require("sgbl.lda.model")
local native = require("sgbl.native.lda")
local schedule = require("sgbl.variational.schedule")
local seeds = require("sgbl.seeds")
local source = require("sgbl.lda.source")

---@class (private) sgbl.LdaStepper
---@field per_epoch integer iterations in a pass over the documents
---@field default_iterations integer
---@field evaluate_every? integer by default (default: an epoch)
---@field start? fun(): integer improves a new model's start, and gives the documents that it saw
---@field chain? sgbl.Stateful what checkpoints need of C
---@field carried table all that the steps change besides the model, for checkpoints
---@field step fun(iteration: integer): integer gives the number of documents that it saw

---@class (private) sgbl.LdaMethod
---@field rules table<string, sgbl.OptionRule>
---@field new fun(lda: sgbl.Lda, documents: sgbl.LdaSource, options: table): sgbl.LdaStepper

local BATCH_SIZE = check.integer_from(1, 2147483647)

---@type sgbl.LdaMethod
local svi = {
  rules = schedule.add_rules(
    model.with_local_rules({ batch_size = { BATCH_SIZE, default = 128 } }),
    { delay = 10, forgetting = 0.7 }
  ),
  new = function(lda, documents, options)
    local batches = minibatches(documents, options.batch_size, options.seed)
    return {
      per_epoch = batches.per_epoch,
      default_iterations = math.max(batches.per_epoch, 300),
      carried = {},
      step = function(iteration)
        local batch = batches.at(iteration)
        if not batch then
          return 0
        end
        local scale, rate = documents.filled / batch.rows, schedule.rate(options, iteration)
        model.solve(documents.caller, "svi_step", lda, batch, options, scale, rate)
        lda.variance = nil
        return batch.rows
      end,
    }
  end,
}

---The ELBO at the model's weights, after a local step on every document.
---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param options table
---@param statistics? sgbl.Array gets the expected counts added
---@param memory? sgbl.Array each document's solution
---@return number
local function elbo_of(lda, documents, options, statistics, memory)
  local elbo = -model.call(documents.caller, "divergence", lda)
  for counts, first in source.chunks(documents) do
    local part = memory and memory:slice(first, first + counts.rows - 1)
    elbo = elbo + model.solve(documents.caller, "expect", lda, counts, options, statistics, part)
  end
  return elbo
end

---@type sgbl.LdaMethod
local vb = {
  rules = model.with_local_rules({ tolerance = { check.nonnegative, default = 1e-4 } }),
  new = function(lda, documents, options)
    local words, topics = lda.weights.rows, lda.weights.cols
    local statistics = arrays.zeros(words, topics)
    local memory = documents.matrix and arrays.zeros(documents.rows, topics, { storage = "float" })
    local carried = { elbo = {}, memory = memory, converged = false }
    return {
      per_epoch = 1,
      default_iterations = 100,
      carried = carried,
      step = function()
        local elbo = elbo_of(lda, documents, options, statistics:fill(0), carried.memory)
        local last = carried.elbo[#carried.elbo]
        -- Rounding can lose to the last local step, and so can a stream, which keeps no memory of
        -- it. The weights, which are the best for that last step, then stay.
        if not last or elbo >= last then
          model.call(documents.caller, "maximize", lda, statistics)
          carried.elbo[#carried.elbo + 1], lda.variance = elbo, nil
        end
        -- While the topics are still alike, the gains are small but growing.
        local before = carried.elbo[#carried.elbo - 2]
        local is_slowing = before and elbo - last <= last - before
        carried.converged = last ~= nil
            and (elbo <= last or is_slowing and elbo - last < options.tolerance * math.abs(elbo))
          or false
        return documents.filled
      end,
    }
  end,
}

---Draw t counts in proportion to about t^(AVERAGING - 1), so the start fades whenever a run ends.
local AVERAGING = 4

---The share of its way to a batch's counts that an average topic goes in the first automatic step.
local AUTO_RATE = 0.3

---@type sgbl.LdaMethod
local sgrld = {
  rules = {
    batch_size = { BATCH_SIZE, default = 50 },
    gibbs_steps = { check.integer_from(1, 100000), default = 20 },
    step_size = { check.either(check.positive, check.one_of("auto")), default = "auto" },
    decay = { check.probability, default = 0.55 },
    decay_offset = { check.positive, default = 100 },
  },
  new = function(lda, documents, options)
    local caller, weights = documents.caller, lda.weights
    if documents.matrix then
      call_as(caller, native.tokens, documents.matrix, true)
    end
    local batches = minibatches(documents, options.batch_size, options.seed)
    -- The data says nothing of a topic's total weight, so that stays near its prior mean. A topic
    -- is then pulled to the counts at a rate of its tokens over that total.
    local prior_total, topic_tokens = weights.rows * lda.eta, documents.tokens / weights.cols
    local first_step = options.step_size
    if first_step == "auto" then
      first_step = 2 * AUTO_RATE / (1 + topic_tokens / prior_total)
    end
    local carried = {}
    return {
      per_epoch = batches.per_epoch,
      default_iterations = math.max(batches.per_epoch, 1000),
      carried = carried,
      step = function(iteration)
        local batch = batches.at(iteration)
        if not batch then
          return 0
        end
        carried.position = carried.position
          or weights:ediv(weights:sum({ over = "rows" }) / prior_total)
        local variance = lda.variance or arrays.zeros(weights.rows, weights.cols)
        local draws = (carried.draws or 0) + 1
        model.call(
          caller,
          "sgrld_step",
          { weights = carried.position, alpha = lda.alpha, eta = lda.eta },
          batch,
          options.gibbs_steps,
          seeds.child(options.seed, iteration),
          first_step * (1 + (iteration - 1) / options.decay_offset) ^ -options.decay,
          documents.filled / batch.rows,
          lda.weights,
          variance,
          AVERAGING / (draws + AVERAGING - 1),
          prior_total + topic_tokens
        )
        lda.variance, carried.draws = variance, draws
        return batch.rows
      end,
    }
  end,
}

return { by_name = { svi = svi, vb = vb, sgrld = sgrld }, elbo_of = elbo_of }
