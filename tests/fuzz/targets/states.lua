-- Samplers, optimizers, chains and workers restore a stored state and go on from it.
local damage = require("fuzz.damage")
local fixtures = require("support.stored.fixtures")
local oracle = require("fuzz.oracle")
local scratch = require("fuzz.scratch")
local states = require("support.stored.states")

local NAMES = require("sgbl.base.sorted_keys")(states.makers)

local target = { words = {}, longest_input = damage.LONGEST_INPUT }

function target.seeds()
  return damage.seeds(#NAMES)
end

function target.run(bytes)
  local name, path = NAMES[(bytes:byte() or 0) % #NAMES + 1], scratch.path("input.npz")
  damage.write(fixtures.path("states", states.file_of(name)), bytes, path)
  local state = oracle.attempt(path, sgbl.load, path, { format = "npz" })
  local object, advance = states.makers[name]()
  oracle.attempt(nil, object.restore, object, state)
  for _ = 1, 3 do
    oracle.attempt(nil, advance)
  end
end

return target
