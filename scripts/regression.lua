-- A regression that is written as a formula, on a table: its estimates, a check and predictions.
local Report = require("lib.report")
local columns = require("lib.columns")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local model_file = require("lib.model_file")

local MOST_SHOWN, MOST_LEVELS = 40, 100

---Outcomes are simulated for so many rows at a time, from at most so many draws.
local ROWS_AT_ONCE, SIMULATED_DRAWS = 4000, 1000

local HAS_PROBABILITY = { bernoulli = true, binomial = true }

---@type FlagValue
local PRIORS = {
  placeholder = "NAME=LAW",
  expected = "a name and a law, as in 'b=normal(0, 1)'",
  adds_up = true,
  read = function(text)
    local name, law = text:match("^%s*([^=]-)%s*=%s*(.+)$")
    return name and { { name, law } }
  end,
}

local options = inputs.parse("regression", "Fits a regression, with or without groups.", {
  columns.FLAGS.file,
  {
    "--formula",
    flags.text("FORMULA"),
    "As in R, such as 'y ~ x + (1 | group)'.",
    otherwise = "the target on the other columns",
  },
  {
    "--family",
    flags.text("NAME"),
    "gaussian, student, lognormal, gamma, poisson, negbinomial, bernoulli, binomial, ordinal or "
      .. "categorical.",
    default = "gaussian",
  },
  { "--link", flags.text("NAME"), "Such as probit.", otherwise = "the family's usual one" },
  { "--prior", PRIORS, "Such as 'b=normal(0, 1)'; it may be repeated.", otherwise = "by scale" },
  columns.FLAGS.target,
  columns.FLAGS.columns,
  columns.FLAGS.drop,
  { "--test", flags.SHARE_OR_ZERO, "The share of the rows to hold out.", default = 0 },
  { "--draws", flags.integer_from(4), "Draws of each of 4 chains.", default = 1000 },
  columns.FLAGS.format,
})
local report <close> =
  Report.new(options, { "parameter", "mean", "sd", "q05", "q95", "ess_bulk", "rhat" }, 1)

---Calls a function of sgbl's, and ends the script with the cause of its error.
---@param action function
---@param ... any
---@return any result its first
local function or_refuse(action, ...)
  local is_done, result = pcall(action, ...)
  if not is_done then
    inputs.refuse_error(result)
  end
  return result
end

---@return sgbl.Array
local function generate()
  inputs.note("no file was given, so data are generated: y = 1 + 2 x + a group's effect + N(0, 1)")
  local rng = sgbl.rng({ options.seed, "data" })
  local x, group = rng:normal(300), rng:integer(1, 15, 300)
  local y = 1 + 2 * x + 0.5 * rng:normal(15)[group] + rng:normal(300)
  return sgbl.stack({ x, group, y }, { over = 2 }):set_labels({ names = { "x", "group", "y" } })
end

---@param data sgbl.Array
---@return string
local function choose_formula(data)
  local is_chosen = options.target or options.columns or options.drop
  if options.formula and is_chosen then
    inputs.refuse("--formula names its columns, so it takes no --target, --columns or --drop")
  elseif options.formula or not (options.file or is_chosen) then
    return options.formula or "y ~ x + (1 | group)"
  end
  local X, target = columns.choose_with_target(data, options)
  columns.refuse_many_levels(X, MOST_LEVELS)
  local function quoted(name)
    return name:find("^%a[%w._]*$") and name or "`" .. name .. "`"
  end
  local names = {}
  for col, name in ipairs(X.names) do
    names[col] = quoted(name)
  end
  return quoted(target.names[1]) .. " ~ " .. table.concat(names, " + ")
end

---@param model sgbl.FormulaModel
---@param draws sgbl.Draws
---@param data sgbl.Array
---@return table[] parts the sd and the central 90% of a new outcome
local function spread_of(model, draws, data)
  local spread, over_draws = sgbl.zeros(data.rows, 3):fill(0 / 0), { over = "rows" }
  for first = 1, data.rows, ROWS_AT_ONCE do
    local last = math.min(first + ROWS_AT_ONCE - 1, data.rows)
    local settings = { draws = SIMULATED_DRAWS, seed = { options.seed, first } }
    local y = sgbl.messages.quietly(model.simulate, model, draws, data:slice(first, last), settings)
    local found = { y:sd(over_draws), y:quantile(0.05, over_draws), y:quantile(0.95, over_draws) }
    spread:slice(first, last):assign(sgbl.stack(found, { over = 2 }))
  end
  return { { "sd", "q05", "q95" }, spread }
end

---Writes what the model says of each row that has its predictors.
---@param model sgbl.FormulaModel
---@param draws sgbl.Draws
---@param data sgbl.Array
---@param is_held_out? sgbl.Array
local function predict(model, draws, data, is_held_out)
  local mean = or_refuse(model.predict, model, draws, data, { seed = options.seed })
  local rows = (mean.is_vector and mean or mean:column(1)):isnan():eq(0):find()
  if #rows == 0 then
    inputs.refuse("no row has all that the formula needs")
  end
  mean = mean:take(rows)
  local parts = { { "row", rows }, is_held_out and { "held_out", is_held_out:take(rows) } }
  if not mean.is_vector then
    parts[#parts + 1] = { "class", mean:argmax({ over = "columns" }), levels = mean.names }
    local names = {}
    for col, class in ipairs(mean.names) do
      names[col] = "probability_" .. class
    end
    parts[#parts + 1] = { names, mean }
  elseif HAS_PROBABILITY[model.family] then
    parts[#parts + 1] = { "probability", mean }
  else
    parts[#parts + 1] = { "mean", mean }
    parts[#parts + 1] = spread_of(model, draws, data:take(rows))
  end
  report:save_rows(parts)
end

---@param title string
---@param model sgbl.FormulaModel
---@param draws sgbl.Draws
---@param data sgbl.Array
local function score(title, model, draws, data)
  local is_scored, scores =
    pcall(sgbl.messages.quietly, model.log_predictive, model, draws, data, { seed = options.seed })
  if not is_scored then
    local info = sgbl.error_info(scores) or {}
    if info.kind ~= "invalid" then
      error(scores, 0)
    end
    return print("No rows are scored: " .. inputs.printable(info.cause))
  end
  scores = scores:take(~scores:isnan())
  if #scores > 0 then
    print(("%s: %d rows. Log predictive density %.4g a row"):format(title, #scores, scores:mean()))
  end
end

---@param draws sgbl.Draws
local function describe(draws)
  local summary, rows, shown = draws:summary(), {}, {}
  for place, name in ipairs(draws.names) do
    rows[place] = sgbl.merge(summary[name], { parameter = name })
    shown[#shown + 1] = #shown < MOST_SHOWN and not name:find("^r_") and name or nil
  end
  report:add({ rows = rows })
  print(draws:summary(shown))
  if #shown < #rows then
    print(("The CSV file has %d more, such as the groups' effects."):format(#rows - #shown))
  end
end

if options.load then
  local draws = model_file.load(options, { model = "sgbl.Draws" }).model
  local model = or_refuse(sgbl.models.regression, draws)
  local data = columns.read(inputs.file_to_apply(options), options, draws.reading and draws)
  predict(model, draws, data)
  score("Scored", model, draws, data)
  return
end

local data = options.file and columns.read(options.file, options) or generate()
local train, test, is_held_out = inputs.split(data.rows, options.test, options.seed)
local priors = {}
for _, pair in ipairs(options.prior or {}) do
  priors[pair[1]] = pair[2]
end
local formula = choose_formula(data)
local settings = { data = data, family = options.family, link = options.link, priors = priors }
local model = or_refuse(sgbl.models.regression, formula, settings)
if #test > 0 then -- the model of all the rows has refused any bad one by its own number
  model =
    or_refuse(sgbl.models.regression, formula, sgbl.merge(settings, { data = data:take(train) }))
  -- A level that only held-out rows have is refused before the work.
  local start = model:init({ seed = options.seed })
  or_refuse(sgbl.messages.quietly, model.predict, model, start, data, { seed = options.seed })
end
print(model)
local run = { seed = options.seed, draws = options.draws, checkpoint = inputs.checkpoint(options) }
local draws = sgbl.sample(model, run)
describe(draws)
model_file.save(options, { model = draws })
predict(model, draws, data, is_held_out)
if #test > 0 then
  score("Held out", model, draws, data:take(test))
end
report:plot("predictive", {}, function(kind, look)
  draws:plot(kind, sgbl.merge(look, { seed = options.seed }))
end)
