---An RBM that has had some updates on binarized MNIST, with its chains, as in the SSD paper.
---@param folder string that holds mnist/
---@param hidden integer
---@param updates integer
---@return sgbl.RbmChains
---@return sgbl.Array train
return function(folder, hidden, updates)
  local options = { dir = folder .. "/mnist", binarize = "stochastic", seed = 1 }
  local train = sgbl.datasets.mnist(options).train
  local rbm = sgbl.rbm.new({ visible = train.cols, hidden = hidden, weight_sd = 0.1, seed = 2 })
  local chains = sgbl.rbm.pcd(rbm, { chains = 2 * hidden, seed = 3 })
  local ssd = sgbl.optim.ssd(rbm.parameters)
  for batch in sgbl.batches(train, { batch_size = 2 * hidden, iterations = updates, seed = 4 }) do
    ssd:step(chains:gradient(batch))
  end
  return chains, train
end
