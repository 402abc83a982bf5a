---Reads a user's data for a neural net: splits it, numbers its classes and scales its columns.
local fs = require("sgbl.native.fs")
local inputs = require("lib.inputs")

local fail = inputs.refuse

local net_data = {}

---@class NetRows
---@field X sgbl.Array
---@field y sgbl.Array

---@class NetData
---@field title string
---@field train NetRows
---@field test NetRows
---@field shape? table of an image
---@field levels? table<string, string[]> of a table's text columns
---@field names? string[] of a table's columns
---@field target? string
---@field target_levels? string[] if it is text
---@field labels? any[] the user's value for each class
---@field coding table the net's inputs are (X - center) / scale, and a number to predict is
---y_center + y_scale * its output

local MOST_CLASSES, SPIRAL_ROWS, USUAL_SHARE = 1000, 1500, 0.2

---Whole numbers are prices or counts, and no classes, if there are many with few rows for each.
local MANY_CLASSES, FEWEST_ROWS_IN_CLASS = 20, 5

---@param options table
---@return table
local function generate(options)
  local rng = sgbl.rng(options.seed)
  local radius, arm = rng:uniform(SPIRAL_ROWS), sgbl.range(SPIRAL_ROWS) % 3
  local angle = 4 * radius + 2 * math.pi / 3 * arm + 0.5 * rng:normal(SPIRAL_ROWS)
  local X = sgbl.concat(
    { radius:emul(angle:cos()), radius:emul(angle:sin()) },
    { over = "columns" }
  )
  local y = options.regression and (4 * X:column(1)):sin() + 0.2 * rng:normal(SPIRAL_ROWS) or arm
  return { title = "No file was given, so these are generated spirals", train = { X = X, y = y } }
end

---@param folder string
---@return table
local function read_images(folder)
  local data = sgbl.datasets.mnist({ dir = folder })
  local side = math.tointeger(math.sqrt(data.train.cols))
  return {
    train = { X = data.train, y = data.train_labels },
    test = { X = data.test, y = data.test_labels },
    shape = side and { height = side, width = side },
  }
end

---A text column becomes one column of 0 and 1 for each of its levels.
---@param path string
---@param matrix sgbl.Array
---@param options table
---@return table
local function split_table(path, matrix, options)
  local chosen = options.target and inputs.find_column(matrix, options.target) or matrix.cols
  local is_dropped = inputs.dropped(matrix, options)
  local parts, names, levels = {}, {}, {}
  for col = 1, matrix.cols do
    if col == chosen or not is_dropped[col] then
      local name, values, texts =
        inputs.name_of(matrix, col), matrix:column(col), matrix:levels(col)
      local row = values:isfinite():eq(0):find():totable()[1]
      if row then
        fail('%s: row %d has no finite value in column "%s"', path, row, name)
      elseif texts and #texts > MOST_CLASSES then
        fail('column "%s" has %d different texts; leave it out with --drop', name, #texts)
      end
      names[#names + 1], levels[matrix.names and name or col] = name, texts
      for level = 1, col ~= chosen and (texts and #texts or 1) or 0 do
        parts[#parts + 1] = (texts and values:eq(level) or values) + 0
      end
    end
  end
  if #parts == 0 then
    fail("%s needs a column to predict and at least one other", path)
  end
  local X = sgbl.concat(parts, { over = "columns" }):reshape(matrix.rows, #parts)
  return {
    train = { X = X, y = matrix:column(chosen) + 0 },
    levels = levels,
    names = names,
    target = inputs.name_of(matrix, chosen),
    target_levels = matrix:levels(chosen),
  }
end

---@param path string
---@param options table
---@param like? table the training data, whose coding a test file must share
---@return table
local function read_file(path, options, like)
  local has_levels = like and like.levels and next(like.levels)
  local is_libsvm = options.format == "libsvm" or path:find("%.libsvm") or path:find("%.svm")
  local loaded = inputs.load(path, {
    format = options.format,
    levels = has_levels and like and like.levels or nil,
    cols = is_libsvm and like and like.train.X.cols or nil,
  }, options.read)
  if type(loaded) ~= "table" then
    return split_table(path, loaded, options)
  elseif not (loaded.X and loaded.y) then
    fail("%s holds neither a table nor X and y", path)
  end
  local is_cifar = options.format == "cifar10" or path:gsub("%.gz$", ""):find("%.bin$")
  local shape = is_cifar and { channels = 3, height = 32, width = 32 } or nil
  return { train = { X = loaded.X, y = loaded.y }, shape = shape }
end

---@param data table
---@param options table
local function find_test_rows(data, options)
  local share = tonumber(options.test or USUAL_SHARE)
  if not share then
    local other = read_file(options.test, options, data)
    local is_alike = table.concat(other.names or {}, "\0") == table.concat(data.names or {}, "\0")
    if not is_alike or other.train.X.cols ~= data.train.X.cols then
      fail("%s must have the columns of %s, in the same order", options.test, options.file)
    end
    data.test = other.train
  elseif options.test or not data.test then
    local X, y = data.train.X, data.train.y
    local count = math.floor(share * X.rows + 1e-9)
    if count < 1 or count >= X.rows then
      fail("--test %g of %d rows leaves none to score, or none to train on", share, X.rows)
    end
    local order = sgbl.rng({ options.seed, "split" }):permutation(X.rows)
    local held, kept = order:slice(1, count), order:slice(count + 1)
    data.test = { X = X:take(held), y = y:take(held) }
    data.train = { X = X:take(kept), y = y:take(kept) }
  end
end

---@param data table
local function number_classes(data)
  local values = sgbl.concat({ data.train.y + 0, data.test.y + 0 }):unique()
  local texts, classes, rows = data.target_levels, {}, #data.train.y + #data.test.y
  local most = math.min(MOST_CLASSES, math.max(MANY_CLASSES, rows // FEWEST_ROWS_IN_CLASS))
  if values:ne(values:round()):any() then
    fail("the target has fractions, so it is no class: use --regression")
  elseif #values > most and not texts then
    fail(
      "the target has %d values in %d rows, too many for classes: use --regression",
      #values,
      rows
    )
  end
  data.labels = {}
  for class, value in ipairs(values) do
    classes[value], data.labels[class] =
      class, texts and texts[value] or math.tointeger(value) or value
  end
  for _, part in ipairs({ data.train, data.test }) do
    local y = sgbl.zeros(part.y.rows)
    for row, value in ipairs(part.y) do
      y[row] = classes[value]
    end
    part.y = y
  end
end

---Pixels share one scale, and keep their zeros if they have many.
---@param data table
---@return table
local function choose_coding(data)
  local X = data.train.X
  if data.shape then
    local has_zeros = X:count_nonzero() < X.rows * X.cols / 2
    return { center = has_zeros and 0 or X:mean(), scale = has_zeros and X:max() or X:sd() }
  end
  X = X:to("double")
  local sd = X:sd({ over = "rows" })
  return { center = X:mean({ over = "rows" }), scale = sgbl.where(sd:gt(0), sd, 1) }
end

---@param options table the script's
---@return NetData
function net_data.read(options)
  local data = not options.file and generate(options)
    or fs.is_directory(options.file) and read_images(options.file)
    or read_file(options.file, options)
  data.title = data.title or options.file
  find_test_rows(data, options)
  local coding = choose_coding(data)
  coding.names, coding.levels, data.coding = data.names, data.levels, coding
  if not options.regression then
    number_classes(data)
  elseif data.target_levels then
    fail('the column "%s" holds text, so --regression cannot predict it', data.target)
  else
    local sd = data.train.y:sd()
    coding.y_center, coding.y_scale = data.train.y:mean(), sd > 0 and sd or 1
  end
  for _, part in ipairs({ data.train, data.test }) do
    part.X = (part.X:to(data.shape and "float" or "double") - coding.center):ediv(coding.scale)
    part.y = coding.y_scale and (part.y - coding.y_center) / coding.y_scale or part.y
  end
  return data
end

return net_data
