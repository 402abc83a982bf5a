-- Spike-and-slab regression on a table: which predictors matter, and by how much.
--
--   sgbl scripts/sparse_regression.lua data.csv --target price
local Report = require("lib.report")
local argparse = require("argparse")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local log = require("sgbl.log")

local refuse = inputs.refuse

local MOST_SHOWN, MOST_LEVELS = 25, 100

---@return table
local function parse()
  local description = "Finds which columns of a table predict another, by spike and slab."
  local parser = argparse("sgbl scripts/sparse_regression.lua", description):help_max_width(80)
  parser:argument("file", "A table, such as a CSV file. Without it, data are generated."):args("?")
  parser:option("--target", "The name or number of the column to predict. (default: the last)")
  inputs.add_drop(parser)
  parser
    :option("--inclusion", "A predictor's prior probability. (default: learned)")
    :convert(inputs.share("--inclusion"))
  parser
    :option("--test", "Share of the rows held out to score predictions.", "0")
    :convert(inputs.share("--test"))
  parser:option("--draws", "Of each of 4 chains.", "1000"):convert(flags.integer_from("--draws", 4))
  parser:option("--save", "Store the draws, which are for standardized data, in this .npz file.")
  return inputs.parse(parser, "sparse_regression")
end

---@param options table
---@return sgbl.Array
local function read_table(options)
  if options.file then
    local data = inputs.load(options.file, nil, options.read)
    if not require("sgbl.check").is_array(data) or data.cols < 2 or data.rows < 3 then
      refuse("%s is not a table of at least 2 columns and 3 rows", options.file)
    end
    return data.storage == "double" and data or data:to("double")
  end
  log.info("no file was given, so data are generated: y = 2 x1 - x2 + 0.5 x3 + N(0, 1)")
  local rng, names = sgbl.rng({ options.seed, "data" }), {}
  local X = rng:normal(200, 30)
  local y = 2 * X:column(1) - X:column(2) + 0.5 * X:column(3) + rng:normal(X.rows)
  for col = 1, X.cols + 1 do
    names[col] = col <= X.cols and "x" .. col or "y"
  end
  return sgbl.concat({ X, y:as_column() }, { over = "columns" }):set_labels({ names = names })
end

---A text column gives an indicator for each level but its first.
---@param predictors { name: string, values: sgbl.Array }[]
---@param name string
---@param values sgbl.Array
---@param levels? string[]
local function add_predictors(predictors, name, values, levels)
  if not levels then
    table.insert(predictors, { name = name, values = values })
    return
  end
  for code = 2, #levels do
    table.insert(predictors, { name = name .. "=" .. levels[code], values = values:eq(code) * 1 })
  end
end

---@param data sgbl.Array
---@param options table
---@return { name: string, values: sgbl.Array }[] predictors
---@return sgbl.Array response
local function choose_columns(data, options)
  local is_dropped, predictors = inputs.dropped(data, options), {}
  local response = options.target and inputs.find_column(data, options.target) or data.cols
  print("Target: " .. inputs.printable(inputs.name_of(data, response)))
  for col = 1, data.cols do
    local name = inputs.name_of(data, col)
    local values, levels = data:column(col):set_labels({}), data.names and data:levels(name)
    local gaps = (~values:isfinite()):find()
    if #gaps > 0 and (col == response or not is_dropped[col]) then
      refuse('column "%s" has no finite value in row %d: mend it, or use --drop', name, gaps[1])
    elseif col == response and levels then
      refuse('the target "%s" is text; choose another with --target', name)
    elseif col ~= response and not is_dropped[col] then
      if levels and #levels > MOST_LEVELS then
        refuse('column "%s" has %d different texts; leave it out with --drop', name, #levels)
      end
      add_predictors(predictors, name, values, levels)
    end
  end
  return predictors, data:column(response):set_labels({})
end

---@param values sgbl.Array
---@param rows sgbl.Array those of training
---@return sgbl.Array? standardized nil if they are constant there
---@return number sd
local function standardize(values, rows)
  local seen = values:take(rows)
  return seen:max() > seen:min() and (values - seen:mean()) / seen:sd() or nil, seen:sd()
end

---The prior's scale means the same for every predictor only once they are standardized.
---@param predictors { name: string, values: sgbl.Array }[]
---@param rows sgbl.Array
---@return sgbl.Array X
---@return table[] one for each of its columns, with `predictor` and `sd`
local function design(predictors, rows)
  local columns, results = {}, {}
  for _, predictor in ipairs(predictors) do
    local values, sd = standardize(predictor.values, rows)
    if values then
      table.insert(columns, values)
      table.insert(results, { predictor = inputs.printable(predictor.name), sd = sd })
    else
      log.info('"%s" is constant, and is left out', inputs.printable(predictor.name))
    end
  end
  if #columns == 0 then
    refuse("no predictor is left")
  end
  return sgbl.matrix(columns):t(), results
end

---@param model sgbl.Regression
---@param draws sgbl.Draws
---@param held { X: sgbl.Array, y: sgbl.Array, scale: number }
local function print_score(model, draws, held)
  local mean, sd = model:predict(draws, held.X)
  local reach = 1.6449 * (sd ^ 2 + (draws:get("sigma") ^ 2):mean()):sqrt()
  local errors = (held.y - mean):abs()
  local rmse, covered = math.sqrt((errors ^ 2):mean()) * held.scale, errors:le(reach):mean()
  local text = "Held out: %d rows. RMSE %.4g; 90%% intervals cover %.1f%%"
  print(text:format(#errors, rmse, 100 * covered))
end

local options = parse()
local COLUMNS = { "predictor", "inclusion", "stderr", "mean", "q05", "q95" }
local report <close> = Report.new(options, COLUMNS, 1)
inputs.check_writable(options.save)

local predictors, response = choose_columns(read_table(options), options)
local order = sgbl.rng({ options.seed, "split" }):permutation(#response)
local held_out = math.min(math.ceil(options.test * #response), #response - 2)
local train = order:slice(held_out + 1):sort()
local X, results = design(predictors, train)
local y, scale = standardize(response, train)
y = y or refuse("the target is constant")

local model = sgbl.models.spike_and_slab({
  X = X:take(train),
  y = y:take(train),
  intercept = true,
  inclusion = options.inclusion,
})
local draws = sgbl.sample(
  model,
  { draws = options.draws, seed = options.seed, checkpoint = inputs.checkpoint(options) }
)
if options.save then
  sgbl.save(options.save, draws)
  print("Draws: " .. options.save)
end

local shares, errors = model:inclusion(draws)
local beta, rows = draws:get("beta"), {}
for place, j in ipairs(shares:argsort({ descending = true })) do
  local row = results[j]
  local effect = beta:column(j) * (scale / row.sd)
  row.inclusion, row.stderr, row.mean = shares[j], errors[j], effect:mean()
  row.q05, row.q95 = effect:quantile(0.05), effect:quantile(0.95)
  rows[place] = row
end
report:add({ rows = rows })
Report.print(table.move(rows, 1, MOST_SHOWN, 1, {}), COLUMNS, "%.3g")
local summary = "%.1f of %d predictors are included on average. The noise's sd is %.4g."
print(summary:format(shares:sum(), #shares, draws:get("sigma"):mean() * scale))
if held_out > 0 then
  local test = order:slice(1, held_out)
  print_score(model, draws, { X = X:take(test), y = y:take(test), scale = scale })
end
