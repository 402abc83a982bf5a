-- sgbl's side of threads.py. Usage: sgbl threads.lua DATA_FOLDER rbm|nuts
-- It says when it is ready, waits for a line, and prints its seconds and its result.
package.path = arg[0]:gsub("[^/]*$", "../validate/?.lua;") .. package.path
local folder = arg[1]

---Each gets ready, and returns the work to time.
---@type table<string, fun(): fun(): number>
local JOBS = {
  rbm = function()
    local chains, train = require("mnist_case")(folder, 100, 50)
    local sgd, gradient = sgbl.optim.sgd(chains.rbm.parameters, { learning_rate = 0.01 }), nil
    return function()
      for batch in sgbl.batches(train, { batch_size = 200, iterations = 150, seed = 5 }) do
        gradient = chains:gradient(batch, { out = gradient })
        sgd:step(gradient)
      end
      return chains.rbm.weights:norm()
    end
  end,
  nuts = function()
    local model = require("reference_models").mixture(folder)
    return function()
      return sgbl.sample(model, { draws = 4000, seed = 1 }):matrix():norm()
    end
  end,
}

local work = JOBS[arg[2]]()
print("ready")
io.stdout:flush()
local _ = io.read()
local start = sgbl.clock()
local result = work()
print(("%g %a"):format(sgbl.clock() - start, result))
