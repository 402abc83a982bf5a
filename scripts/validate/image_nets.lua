---The data and the nets that the checks and the benchmark of neural nets share.
local nets = {}

---@class ImageData
---@field X sgbl.Array
---@field y sgbl.Array

---@param folder string that holds mnist/
---@return ImageData train
---@return ImageData test
function nets.mnist(folder)
  local function read(part)
    local stem = ("%s/mnist/%s"):format(folder, part)
    local X = sgbl.load(stem .. "-images-idx3-ubyte.gz", { storage = "float" })
    return { X = X:scale(1 / 255), y = sgbl.load(stem .. "-labels-idx1-ubyte.gz") + 1 }
  end
  return read("train"), read("t10k")
end

---Sets the last rows aside, to choose settings on.
---@param data ImageData
---@param rows integer
---@return ImageData train
---@return ImageData validation
function nets.hold_out(data, rows)
  local last = data.X.rows - rows
  return { X = data.X:slice(1, last), y = data.y:slice(1, last) }, {
    X = data.X:slice(last + 1, last + rows),
    y = data.y:slice(last + 1, last + rows),
  }
end

---@param data ImageData
---@param prior_sd number|"scaled"
---@return sgbl.Net
function nets.mlp(data, prior_sd)
  return sgbl.models.mlp({ X = data.X, y = data.y, hidden = { 500, 300 }, prior_sd = prior_sd })
end

---Three convolutions, each followed by overlapping pooling, and a dense layer.
---@param data ImageData
---@param prior_sd number|"scaled"
---@return sgbl.Net
function nets.convnet(data, prior_sd)
  local pool = { "max_pool", size = 3, stride = 2 }
  return sgbl.models.convnet({
    X = data.X,
    y = data.y,
    shape = { channels = 1, height = 28, width = 28 },
    layers = {
      { "convolution", filters = 32, size = 5 },
      pool,
      { "convolution", filters = 32, size = 5 },
      pool,
      { "convolution", filters = 64, size = 5 },
      pool,
      { "dense", units = 64 },
    },
    prior_sd = prior_sd,
  })
end

return nets
