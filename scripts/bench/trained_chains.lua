---The chains of an RBM that has had some updates, as in the SSD paper. `size` is that of a batch,
---and the number of chains.
---@param train sgbl.Array
---@param settings { hidden: integer, size: integer, updates: integer, [string]: integer? } also
---`sweeps` and `categories`
---@return sgbl.RbmChains
return function(train, settings)
  local rbm = sgbl.rbm.new({
    visible = train.cols,
    hidden = settings.hidden,
    visible_units = settings.categories and "categorical",
    categories = settings.categories,
    weight_sd = 0.1,
    seed = 2,
  })
  local size, updates = settings.size, settings.updates
  local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = settings.sweeps, chains = size, seed = 3 })
  local ssd = sgbl.optim.ssd(rbm.parameters)
  for batch in sgbl.batches(train, { batch_size = size, iterations = updates, seed = 4 }) do
    ssd:step(chains:gradient(batch))
  end
  return chains
end
