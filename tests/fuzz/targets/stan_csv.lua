-- A form feed parts the input into the files of several chains.
local oracle = require("fuzz.oracle")
local scratch = require("fuzz.scratch")

local CHAIN = [[
# num_chains = %d
# num_warmup = 1
# save_warmup = %s
# thin = 1
lp__,divergent__,weight__,mu,L.1.1,L.2.1,"L.1.2",L.2.2
-1,0,1,0.5,1,2,3,4
# Adaptation terminated
-2,1,2,nan,1,2,3,-inf
]]

local target = {
  words = require("fuzz.words")({
    "lp__",
    "energy__",
    "stepsize__",
    "weight__",
    "x.1",
    ":1",
    "#N/A",
  }),
}

function target.seeds()
  return {
    "a,b\n1,2\n",
    "a,a\n1,2\n",
    "a,weight__\n1,0\n",
    CHAIN:format(1, "true"),
    CHAIN:format(2, "0"):rep(2, "\f"),
  }
end

function target.run(bytes)
  local first, second = bytes:match("^([^\f]*)\f(.*)$")
  local path = scratch.path("chains.csv")
  if first then
    scratch.write("chains_1.csv", first)
    scratch.write("chains_2.csv", second)
  else
    path = scratch.write("chain.csv", bytes)
  end
  local draws = oracle.attempt(scratch.path("chain"), sgbl.load, path, { format = "stan_csv" })
  if draws then
    oracle.attempt(nil, tostring, draws)
  end
end

return target
