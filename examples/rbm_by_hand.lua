-- Trains an RBM with a loop of one's own: batches, persistent chains and an optimizer.
-- The data come from another RBM, whose likelihood is therefore the one to reach.
local VISIBLE, HIDDEN, ITERATIONS = 20, 6, 1000

local teacher = sgbl.rbm.new({ visible = VISIBLE, hidden = HIDDEN, weight_sd = 1, seed = 1 })
local train = teacher:sample({ count = 4000, gibbs_steps = 100, seed = 2 })
local test = teacher:sample({ count = 1000, gibbs_steps = 100, seed = 3 })

local rbm = sgbl.rbm.new({ visible = VISIBLE, hidden = HIDDEN, seed = 4 })
local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = 10, chains = 100, seed = 5 })
local ssd = sgbl.optim.ssd(rbm.parameters, { schedule = { "linear", iterations = ITERATIONS } })

print("update  test log-likelihood")
local update = 0
for batch in sgbl.batches(train, { batch_size = 100, iterations = ITERATIONS, seed = 6 }) do
  local gradient = chains:gradient(batch)
  -- A gradient is a table of arrays, so a penalty of one's own is one line.
  gradient.weights:add_scaled(1e-4, rbm.weights)
  ssd:step(gradient)

  update = update + 1
  if update == 1 or update % 200 == 0 then
    print(("%6d  %.3f"):format(update, rbm:log_likelihood(test):mean()))
  end
end
print(("the teacher's is %.3f"):format(teacher:log_likelihood(test):mean()))
