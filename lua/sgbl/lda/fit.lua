---`Lda:fit`: a method's steps in `sgbl.loop`, with monitoring and checkpoints.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local clock = require("sgbl.native.runtime").clock
local default_method = require("sgbl.lda.default_method")
local driver = require("sgbl.driver")
local identity = require("sgbl.loop.identity")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local perplexity = require("sgbl.lda.perplexity")
local priors = require("sgbl.lda.priors")
local source = require("sgbl.lda.source")
local start_from_documents = require("sgbl.lda.start")
local strict = require("sgbl.base.strict")

local CALLER = "Lda:fit"

local methods = join(require("sgbl.lda.methods").by_name, { gibbs = require("sgbl.lda.gibbs") })

---@class sgbl.LdaFitOptions: sgbl.LdaLocalOptions
---@field method? "gibbs"|"svi"|"vb"|"sgrld" (default "gibbs"; "svi" if a length or one of its
---options is given, or if the corpus is streamed, tiny, very large or has fractional counts)
---@field iterations? integer in all (default 200 sweeps; "svi" 300 updates; "sgrld" 1000; "vb" 100;
---at least an epoch)
---@field epochs? integer passes over the documents, instead of `iterations`
---@field batch_size? integer the most documents in an update (default 128; 50 for "sgrld")
---@field delay? number for "svi": step t, from 1, is (delay + t) ^ -forgetting (default 10)
---@field forgetting? number for "svi" (default 0.7)
---@field tolerance? number "vb" stops when the ELBO gains less than this share (default 1e-4)
---@field step_size? number|"auto" for "sgrld": the first, below 4 (default "auto")
---@field decay? number step t is step_size * (1 + t / decay_offset) ^ -decay (default 0.55)
---@field decay_offset? number (default 100)
---@field gibbs_steps? integer for "sgrld": sweeps of a document, half of them dropped (default 20)
---@field validation? sgbl.Documents held-out documents, whose perplexity goes in `history`
---@field evaluate_every? integer iterations between those scores, and one at the end (default: an
---epoch; 20 for "gibbs")
---@field seed? sgbl.Seed of the start, the batches and the noise (default: drawn and logged)
---@field checkpoint? string a file to resume from and to write
---@field checkpoint_every? integer iterations between checkpoints (default: one a minute)
---@field on_step? fun(iteration: integer, lda: sgbl.Lda): boolean? false stops the run

local SHARED_RULES = join(driver.rules, {
  method = { check.one_of("gibbs", "svi", "vb", "sgrld") },
  iterations = { check.size },
  epochs = { check.integer_from(0, 2147483647), instead_of = "iterations" },
  validation = { source.rule },
  evaluate_every = { check.count },
})

---@class sgbl.LdaEvaluation
---@field iteration integer
---@field documents integer seen so far, with repeats
---@field seconds number spent on updates so far
---@field perplexity number
---@field stderr number

---How a fit of LDA went.
---@class sgbl.LdaFit
---@field method "gibbs"|"svi"|"vb"|"sgrld"
---@field iterations integer sweeps or updates done in all
---@field documents integer seen, with repeats
---@field seconds number
---@field stopped boolean whether `on_step` ended the run
---@field history sgbl.LdaEvaluation[] empty without `validation`
---@field proportions? sgbl.Array for "gibbs": the posterior mean, documents x topics
---@field elbo? sgbl.Array for "vb": before each update, in nats
---@field converged? boolean for "vb"
---@field seed sgbl.Seed
---@field warnings string[]
local LdaFit = { __name = "sgbl.LdaFit", __kind = "table" }
strict.guard(LdaFit)

local CAVEATS = {
  gibbs = "one chain: the topics' sds hold around the topics that it found",
  sgrld = "uncorrected: the step size biases the topics' sds",
}

---@return string
function LdaFit:__tostring()
  local format, unit = "%s: %d %s in %.1f s", self.method == "gibbs" and "sweeps" or "updates"
  local lines = { format:format(self.method, self.iterations, unit, self.seconds) }
  if self.elbo and #self.elbo > 0 then
    local ending = self.converged and " (converged)" or ""
    lines[#lines + 1] = ("ELBO %.1f%s"):format(self.elbo[#self.elbo], ending)
  end
  local last = self.history[#self.history]
  if last then
    lines[#lines + 1] = ("validation perplexity %.1f +- %.1f"):format(last.perplexity, last.stderr)
  end
  lines[#lines + 1] = CAVEATS[self.method]
    or "uncorrected: the topics' sds of a mean-field fit are too small"
  return log.with_warnings(lines, self.warnings)
end

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param options any
---@return table
local function choose(lda, documents, options)
  options = options == nil and {} or check.argument(CALLER, "options", options, check.table)
  local name = options.method or default_method(lda, documents, options)
  check.argument(CALLER, 'option "method"', name, SHARED_RULES.method[1])
  local rules = join(SHARED_RULES, methods[name].rules)
  for key in pairs(options) do
    local is_known = methods.svi.rules[key] or methods.vb.rules[key] or methods.sgrld.rules[key]
    if is_known and not rules[key] then
      check.fail(CALLER, 'option "%s" does not apply to the method "%s"', key, name)
    end
  end
  local chosen = check.options(CALLER, options, rules)
  if chosen.evaluate_every and not chosen.validation then
    check.fail(CALLER, 'option "evaluate_every" needs documents as option "validation"')
  end
  chosen.method = name
  return chosen
end

---@param chosen table
---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param validation? sgbl.LdaSource
---@return table
local function identity_of(chosen, lda, documents, validation)
  local shared = {
    method = chosen.method,
    seed = chosen.seed,
    documents = source.identity(documents),
    validation = validation and source.identity(validation),
    words = lda.weights.rows,
    topics = lda.weights.cols,
    alpha = lda.alpha,
    eta = identity.about(lda.eta),
    vocabulary = documents.names and table.concat(documents.names, " "),
  }
  for key in pairs(methods[chosen.method].rules) do
    shared[key] = chosen[key]
  end
  for _, name in ipairs(chosen.method == "gibbs" and { "alpha", "eta" } or {}) do
    shared[name] = priors.is_free(lda, name) and "learned" or shared[name]
  end
  return shared
end

---Lets the loop save and restore a table in place.
---@param fields table
---@return sgbl.Stateful
local function stateful(fields)
  return {
    state = function()
      return fields
    end,
    restore = function(_, state)
      for key, value in pairs(check.argument(CALLER, "the stored state", state, check.table)) do
        fields[key] = value
      end
    end,
  }
end

---@param lda sgbl.Lda
---@param given any
---@param warnings string[]
---@return sgbl.LdaSource
local function training_documents(lda, given, warnings)
  local documents = source.to_learn(CALLER, "documents", lda, given)
  if documents.filled == 0 then
    local cause = documents.unknown_tokens > 0 and "has a word of the model's" or "has any words"
    check.fail(CALLER, "none of the %d documents %s", documents.rows, cause)
  end
  local unknown = documents.numbers and documents.numbers:eq(0):count_nonzero() or 0
  if unknown > 0 then
    local format = "%s: %d of the documents' %d words are not in the vocabulary, and are left out"
    log.warn(warnings, format, CALLER, unknown, #documents.numbers)
  end
  return documents
end

---@param lda sgbl.Lda
---@param given any
---@param options any
---@return sgbl.LdaFit
return function(lda, given, options)
  local warnings = {}
  local documents = training_documents(lda, given, warnings)
  local chosen = choose(lda, documents, options)
  -- The model takes the corpus's words only once the run is under way, so a refused call leaves it.
  local named = { weights = lda.weights, vocabulary = lda.vocabulary, reading = lda.reading }
  source.name_words(named, documents)
  local validation = chosen.validation
    and source.of(CALLER, 'option "validation"', named --[[@as sgbl.Lda]], chosen.validation)
  if validation and validation.filled == 0 then
    check.fail(CALLER, 'option "validation" has no words that the model knows')
  end
  driver.settle_seed(CALLER, chosen)

  local stepper = methods[chosen.method].new(lda, documents, chosen)
  local carried, record = stepper.carried, { documents = 0, seconds = 0, history = {} }
  local iterations = chosen.iterations
    or chosen.epochs and chosen.epochs * stepper.per_epoch
    or stepper.default_iterations
  local scoring = check.options(CALLER, nil, perplexity.rules)

  ---@param iteration integer
  local function evaluate(iteration)
    local last = record.history[#record.history]
    if validation and not (last and last.iteration == iteration) then
      local value, info = perplexity.of(lda, validation, scoring)
      record.history[#record.history + 1] = {
        iteration = iteration,
        documents = record.documents,
        seconds = record.seconds,
        perplexity = value,
        stderr = info.stderr,
      }
    end
  end

  local fit = driver.run(CALLER, chosen, {
    warnings = warnings,
    iterations = iterations,
    step = function(iteration)
      local began = clock()
      if lda.is_new then
        start_from_documents(lda, documents, chosen.seed)
        record.documents = record.documents + (stepper.start and stepper.start() or 0)
      end
      record.documents = record.documents + stepper.step(iteration)
      record.seconds = record.seconds + clock() - began
      source.name_words(lda, documents)
    end,
    observe = function(iteration)
      if
        iteration % (chosen.evaluate_every or stepper.evaluate_every or stepper.per_epoch) == 0
      then
        evaluate(iteration)
      end
      return carried.converged and "converged" or nil
    end,
    shown = function()
      return lda
    end,
    identity = chosen.checkpoint and identity_of(chosen, lda, documents, validation),
    defaults = identity.defaults(methods[chosen.method].rules),
    objects = {
      lda = lda,
      method = stateful(carried),
      record = stateful(record),
      chain = stepper.chain,
    },
  })
  evaluate(fit.iterations)

  if fit.iterations > iterations then
    local format = "%s: the checkpoint is past the %d iterations asked for, so the model has had %d"
    log.warn(warnings, format, CALLER, iterations, fit.iterations)
  end
  local asked_for_length = chosen.iterations or chosen.epochs
  if carried.converged == false and not fit.stopped and not asked_for_length then
    log.warn(warnings, "%s: the ELBO was still rising after %d iterations", CALLER, iterations)
  end
  fit.documents, fit.history = record.documents, record.history
  fit.proportions = carried.proportions
  fit.elbo, fit.converged = carried.elbo and arrays.vector(carried.elbo), carried.converged
  return setmetatable(fit, LdaFit)
end
