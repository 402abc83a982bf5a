---An RBM that has had some updates on binarized MNIST, with its chains, as in the SSD paper.
---@param folder string that holds mnist/
---@param hidden integer
---@param updates integer
---@return sgbl.RbmChains
---@return sgbl.Array train
return function(folder, hidden, updates)
  local options = { dir = folder .. "/mnist", binarize = "stochastic", seed = 1 }
  local train = sgbl.datasets.mnist(options).train
  local settings = { hidden = hidden, size = 2 * hidden, updates = updates }
  return require("trained_chains")(train, settings), train
end
