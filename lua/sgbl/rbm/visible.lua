---The visible layer as runs of like columns, and what follows from their kinds. Rows are in the
---model's own codes here. An input is a row of the weights: a column, or one of its categories.
local arrays = require("sgbl.array")
local units = require("sgbl.rbm.units")

local visible = {}

---The kinds by their numbers, by which C reads `runs`.
local NAMES = {}
for name, kind in pairs(units.VISIBLE) do
  NAMES[kind.number] = name
end

---@class (private) sgbl.RbmRun
---@field units string
---@field kind sgbl.RbmVisibleKind
---@field columns integer
---@field categories integer 1 unless they are categorical

---@class (private) sgbl.RbmLayout
---@field runs sgbl.RbmRun[]
---@field inputs integer
---@field column_of sgbl.Array each input
---@field first_input sgbl.Array of each column
---@field sizes sgbl.Array the inputs of each column
---@field is_categorical sgbl.Array 0 or 1 for each column
---@field is_real sgbl.Array likewise

---@param own sgbl.RbmModel
---@return sgbl.RbmRun[]
local function runs_of(own)
  local rows = own.runs and own.runs:totable()
    or { { units.visible(own).number, own.visible, own.categories or 1 } }
  local runs = {}
  for index, row in ipairs(rows) do
    local name, columns, categories = NAMES[row[1]], math.floor(row[2]), math.floor(row[3])
    runs[index] =
      { units = name, kind = units.VISIBLE[name], columns = columns, categories = categories }
  end
  return runs
end

---@type table<table, sgbl.RbmLayout>
local layouts = setmetatable({}, { __mode = "k" })

---@param own sgbl.RbmModel
---@return sgbl.RbmLayout which the caller must leave as it is
function visible.layout(own)
  local key = own.runs or own
  if not layouts[key] then
    local runs, first = runs_of(own), 1
    local sizes, is_categorical, is_real =
      arrays.zeros(own.visible), arrays.zeros(own.visible), arrays.zeros(own.visible)
    for _, run in ipairs(runs) do
      local last = first + run.columns - 1
      sizes:slice(first, last):fill(run.categories)
      is_categorical:slice(first, last):fill(run.kind.is_categorical and 1 or 0)
      is_real:slice(first, last):fill(run.kind.is_real and 1 or 0)
      first = last + 1
    end
    local inputs, first_input = math.floor(sizes:sum()), sizes:cumsum() - sizes + 1
    local is_first = arrays.zeros(inputs)
    for _, input in ipairs(first_input) do
      is_first[input] = 1
    end
    layouts[key] = {
      runs = runs,
      inputs = inputs,
      column_of = is_first:cumsum(),
      first_input = first_input,
      sizes = sizes,
      is_categorical = is_categorical,
      is_real = is_real,
    }
  end
  return layouts[key]
end

---@param own sgbl.RbmModel
---@return integer
function visible.inputs(own)
  if not own.runs then
    return own.visible * (own.categories or 1)
  end
  return math.floor(own.runs:column(2):dot(own.runs:column(3)))
end

---Gives a model these columns. If they are all alike, its layer is of that one kind.
---@param own table changed in place
---@param kinds ("binary"|"spin"|"gaussian"|integer)[] an integer counts categories
---@return sgbl.RbmModel own
function visible.describe(own, kinds)
  local rows = {}
  for column, kind in ipairs(kinds) do
    if kind == kinds[column - 1] then
      rows[#rows][2] = rows[#rows][2] + 1
    elseif type(kind) == "string" then
      table.insert(rows, { units.VISIBLE[kind].number, 1, 1 })
    else
      table.insert(rows, { units.VISIBLE.categorical.number, 1, kind })
    end
  end
  local is_mixed = #rows > 1 or kinds[1] == 1
  own.visible, own.runs = #kinds, is_mixed and arrays.matrix(rows) or nil
  own.visible_units = is_mixed and "mixed" or NAMES[rows[1][1]]
  own.categories = units.visible(own).is_categorical and kinds[1] or nil
  return own
end

---@param own sgbl.RbmModel
---@return ("binary"|"spin"|"gaussian"|integer)[] kinds as `describe` takes them
function visible.kinds(own)
  local kinds = {}
  for _, run in ipairs(visible.layout(own).runs) do
    for _ = 1, run.columns do
      kinds[#kinds + 1] = run.kind.is_categorical and run.categories or run.units
    end
  end
  return kinds
end

---@param own sgbl.RbmModel
---@return string such as "3 binary, 1 gaussian"
function visible.summary(own)
  local counts, parts = {}, {}
  for _, run in ipairs(runs_of(own)) do
    counts[run.units] = (counts[run.units] or 0) + run.columns
  end
  for number = 0, #NAMES do
    local kind = NAMES[number]
    parts[#parts + 1] = counts[kind] and ("%d %s"):format(counts[kind], kind)
  end
  return table.concat(parts, ", ")
end

---@param own sgbl.RbmModel
---@param flags sgbl.Array one for each column
---@return sgbl.Array flags one for each input
function visible.by_input(own, flags)
  return flags:take(visible.layout(own).column_of)
end

---@param own sgbl.RbmModel
---@return sgbl.Array flags 1 for each input that is real
function visible.real_inputs(own)
  return visible.by_input(own, visible.layout(own).is_real)
end

---Categorical units get a column for each category, as in the weights.
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param sd? sgbl.Array to divide each input by
---@return sgbl.Array
function visible.as_inputs(own, rows, sd)
  local layout = visible.layout(own)
  if not layout.is_categorical:any() then
    return sd and rows:to("double"):ediv(sd)
      or rows.storage == "float" and rows:to("double")
      or rows
  end
  local steps = (rows:to("double") - 1):emul(layout.is_categorical)
  local values = rows:to("double") - steps
  values = sd and values:ediv(sd:take(layout.first_input)) or values
  local row_numbers = arrays.range(0, rows.rows * rows.cols - 1) // own.visible + 1
  local places = (steps + layout.first_input):flatten()
  return arrays.sparse(rows.rows, layout.inputs, row_numbers, places, values:flatten())
end

---The likeliest state of each column.
---@param own sgbl.RbmModel
---@param fields sgbl.Array rows x inputs
---@return sgbl.Array
function visible.likeliest(own, fields)
  local parts, first = {}, 1
  for index, run in ipairs(visible.layout(own).runs) do
    local inputs = arrays.range(first, first + run.columns * run.categories - 1)
    local sd = own.visible_sd and own.visible_sd:take(inputs)
    parts[index] = run.kind.likeliest(fields:columns(inputs):copy(), run.categories, sd)
    first = first + #inputs
  end
  return arrays.concat(parts, { over = "columns" })
end

---@param own sgbl.RbmModel
---@return number bits the log2 of the layer's states
function visible.bits(own)
  local bits = 0
  for _, run in ipairs(runs_of(own)) do
    local each = run.kind.is_real and math.huge or math.log(math.max(run.categories, 2), 2)
    bits = bits + run.columns * each
  end
  return bits
end

---@param own sgbl.RbmModel
---@return number curvature the mean over the inputs
function visible.curvature(own)
  local mean, inputs = 0, visible.inputs(own)
  for _, run in ipairs(runs_of(own)) do
    local each = math.max(run.kind.curvature / run.categories, 1)
    mean = mean + each * (run.columns * run.categories / inputs)
  end
  return mean
end

return visible
