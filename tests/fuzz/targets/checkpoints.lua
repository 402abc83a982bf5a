-- Every driver resumes from a checkpoint and takes one step. Drivers do not check each field of
-- their private state, which only a forger can change, so any Lua error will do as a refusal here.
local damage = require("fuzz.damage")
local drivers = require("support.stored.drivers")
local fixtures = require("support.stored.fixtures")
local scratch = require("fuzz.scratch")

local NAMES = {}
for _, name in ipairs(fixtures.names("checkpoints")) do
  NAMES[#NAMES + 1] = drivers[name] and name
end

local function stop()
  return false
end

local target = { words = {}, longest_input = damage.LONGEST_INPUT }

function target.seeds()
  return damage.seeds(#NAMES)
end

function target.run(bytes)
  local name, path = NAMES[(bytes:byte() or 0) % #NAMES + 1], scratch.path("input.npz")
  damage.write(fixtures.path("checkpoints", name), bytes, path)
  local _, message = pcall(drivers[name].run, { checkpoint = path, on_step = stop })
  if type(message) == "string" then
    assert(not (message:find("out of memory") or message:find("not enough memory")), message)
  end
end

return target
