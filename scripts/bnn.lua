-- A Bayesian neural net on a table or on images. Adam finds a mode, and preconditioned SGLD samples
-- the posterior from there. Both are scored on rows that were held out.
local Report = require("lib.report")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local net_data = require("lib.net_data")

local MOST_CLASSES_SHOWN = 12

---@param flag string
---@return fun(text: string): number?, string?
local function positive(flag)
  return function(text)
    local value = tonumber(text)
    if value and value > 0 and value < math.huge then
      return value
    end
    return nil, ("%s takes a positive number, not '%s'"):format(flag, text)
  end
end

---@return table
local function parse_flags()
  local parser = require("argparse")(
    "sgbl scripts/bnn.lua",
    "Trains a neural net by Adam, samples it by preconditioned SGLD, and reports the accuracy, "
      .. "log loss and calibration of both."
  ):help_max_width(80)
  parser
    :argument(
      "file",
      "A table such as a CSV, a LIBSVM file, an NPZ with X and y, CIFAR-10's .bin, or a folder "
        .. "of MNIST's four IDX files. (default: generated spirals)"
    )
    :args("?")
  parser:option(
    "--test",
    "Share of the rows held out to score, or a file of other rows. (default: MNIST's own, else 0.2)"
  )
  parser:option("--format", "Such as csv or libsvm. (default: by the extension)")
  parser:option("--target", "The name or number of the column to predict. (default: the last)")
  inputs.add_drop(parser)
  parser:flag("--regression", "The target is a number, not a class.")
  parser
    :option("--hidden", "Units of each dense layer, separated by commas.", "100")
    :convert(flags.list_of(flags.integer_from("--hidden", 1), true))
  parser
    :option("--filters", "For images: of each 5 x 5 convolution, which pooling follows.")
    :convert(flags.list_of(flags.integer_from("--filters", 1), true))
  parser:option("--activation", "Of the hidden layers.", "relu"):choices({ "relu", "tanh" })
  parser
    :option("--iterations", "Steps of each method. (default: 20 epochs, and at least 2000)")
    :convert(flags.integer_from("--iterations", 1))
  parser:option("--prior-sd", "Of each weight.", "1"):convert(positive("--prior-sd"))
  parser:option("--step-size", "Of SGLD.", "0.001"):convert(positive("--step-size"))
  parser
    :option("--temperature", "Of SGLD; 1 is the posterior.", "1")
    :convert(positive("--temperature"))
  return inputs.parse(parser, "bnn")
end

---@param options table
---@param data NetData
---@return sgbl.Net
local function make_net(options, data)
  local settings = {
    X = data.train.X,
    y = data.train.y,
    output = options.regression and "gaussian" or "softmax",
    classes = data.labels and #data.labels,
    activation = options.activation,
    prior_sd = options.prior_sd,
  }
  if not options.filters then
    settings.hidden = options.hidden
    return sgbl.models.mlp(settings)
  elseif not data.shape then
    inputs.refuse("--filters needs images: a file of CIFAR-10, or a folder like MNIST's")
  end
  local layers = {}
  for _, filters in ipairs(options.filters) do
    table.insert(layers, { "convolution", filters = filters, size = 5 })
    table.insert(layers, { "max_pool", size = 3, stride = 2 })
  end
  for _, units in ipairs(options.hidden) do
    table.insert(layers, { "dense", units = units })
  end
  settings.shape, settings.layers = data.shape, layers
  return sgbl.models.convnet(settings)
end

local options = parse_flags()
local data = net_data.read(options)
local net, test = make_net(options, data), data.test
print(("%s: %d rows to train on, %d to score"):format(data.title, net.rows, test.X.rows))
if data.target then
  local labels = data.labels or {}
  local shown = table.concat(labels, ", ", 1, math.min(#labels, MOST_CLASSES_SHOWN))
  local classes = (", with %d classes: %s"):format(#labels, shown)
  local more = #labels > MOST_CLASSES_SHOWN and ", ..." or ""
  print(inputs.printable("Target: " .. data.target .. (data.labels and classes .. more or "")))
end

local columns = options.regression and { "method", "rmse", "coverage" } or { "method", "accuracy" }
table.move({ "log_loss", "log_loss_stderr", "calibration_error" }, 1, 3, #columns + 1, columns)
local report <close> = Report.new(options, columns, 2)
local curves = { { x = { 0, 1 }, y = { 0, 1 }, label = "perfect" } }

---@param method string
---@param score sgbl.NetScore
local function record(method, score)
  local row = { method = method }
  for i = 2, #columns do
    row[columns[i]] = score[columns[i]]
  end
  if options.regression then
    -- Back to the target's own units.
    row.rmse, row.log_loss =
      row.rmse * data.coding.y_scale, row.log_loss + math.log(data.coding.y_scale)
  end
  report:add({ rows = { row } })
  local curve = score.calibration
  table.insert(curves, { x = curve.expected, y = curve.observed, label = method })
end

report:announce("Adam")
local mode = net:fit({
  iterations = options.iterations,
  seed = options.seed,
  checkpoint = inputs.checkpoint(options, "adam"),
})
record("Adam", mode:score(test.X, test.y))

local name = ("SGLD at temperature %g"):format(options.temperature)
report:announce(name)
local posterior = net:sample({
  init = mode,
  iterations = options.iterations,
  step_size = options.step_size,
  temperature = options.temperature,
  test = test,
  seed = options.seed,
  checkpoint = inputs.checkpoint(options, "sgld"),
})
record(name, posterior.predictions:score())

report:print_last_rows("%.4f")
sgbl.save(report.stem .. ".npz", { net = posterior, coding = data.coding, labels = data.labels })
print("Net: " .. report.stem .. ".npz")
report:plot({
  {
    "lines",
    curves,
    title = "Calibration on held-out rows",
    xlabel = options.regression and "probability of the interval" or "confidence",
    ylabel = options.regression and "coverage" or "accuracy",
  },
}, {})
