---What a net must beat: least squares for numbers, and the classes' shares for classes.

---Least squares needs so many rows for each column, and its X'X is kept small.
local ROWS_FOR_A_COLUMN, MOST_COLUMNS = 1.25, 2000

---Keeps X'X regular where columns follow from others, as a text's indicators do.
local RIDGE = 1e-8

---The least noise, in sds of the target.
local LEAST_NOISE = 1e-6

---@param X sgbl.Array with centered columns
---@param y sgbl.Array centered
---@return sgbl.Array
local function least_squares(X, y)
  local gram = sgbl.product(X, X, { transpose_a = true }) + RIDGE * X.rows * sgbl.eye(X.cols)
  return gram:solve(sgbl.product(X, y, { transpose_a = true }))
end

---Either is a net without a hidden layer, and is scored as one.
---@param data NetData
---@return string name
---@return sgbl.NetScore
return function(data)
  local X, y, labels = data.train.X, assert(data.train.y), data.coding.labels
  local net = sgbl.models.mlp({
    X = X:slice(1, 1),
    y = y:slice(1, 1),
    hidden = {},
    output = labels and "softmax" or "gaussian",
    classes = labels and #labels,
    standardize = false,
  })
  local x, name = sgbl.zeros(net.dimension), labels and "class shares" or "mean"
  local parts = net:unpack(x)
  if labels then
    for class = 1, #labels do
      parts.bias_1[class] = math.log(y:eq(class):sum() + 0.5)
    end
  else
    local fits = X.rows > ROWS_FOR_A_COLUMN * X.cols + 1 and X.cols <= MOST_COLUMNS
    local errors, used = y, 1
    if fits and not data.coding.shape then
      local beta = least_squares(X, y)
      parts.weights_1:assign(beta:as_column())
      name, errors, used = "least squares", y - X * beta, X.cols + 1
    end
    local variance = errors:dot(errors) / (X.rows - used) * (1 + used / X.rows)
    parts.log_noise_sd:fill(math.log(math.max(math.sqrt(variance), LEAST_NOISE)))
  end
  return "baseline: " .. name, net:score(x, data.test.X, data.test.y)
end
