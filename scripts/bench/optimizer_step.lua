-- Prints the median seconds of one optimizer step. optimizer_step.py runs it beside PyTorch.
-- Usage: sgbl optimizer_step.lua OPTIMIZER GRADIENT.npy SECONDS

local name, gradient, seconds = arg[1], { W = sgbl.load(arg[2]) }, tonumber(arg[3])
local optimizer = sgbl.optim[name]({ W = sgbl.zeros(gradient.W.rows, gradient.W.cols) })
optimizer:step(gradient)

local times, deadline = {}, sgbl.clock() + seconds
repeat
  local start = sgbl.clock()
  optimizer:step(gradient)
  times[#times + 1] = sgbl.clock() - start
until sgbl.clock() > deadline
table.sort(times)
print(times[(#times + 1) // 2])
