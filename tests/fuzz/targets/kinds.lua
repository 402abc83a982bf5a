-- Every kind of stored object. What loads must also be fit for use.
local cases = require("support.stored.cases")
local damage = require("fuzz.damage")
local fixtures = require("support.stored.fixtures")
local oracle = require("fuzz.oracle")
local scratch = require("fuzz.scratch")

local NAMES = fixtures.names("kinds")
local PAIRS, WORDS = { { 1, 0 }, { 0, 1 } }, { { 1, 0, 2 } }

-- The methods to call, with their arguments.
local USES = {
  dbm = { transform = { PAIRS }, log_z = {}, copy = {} },
  dbn = { transform = { PAIRS }, copy = {} },
  draws = { mean = {}, sd = {}, matrix = {}, summary = {} },
  factorization = { predict = { cases.ratings() }, recommend = { "ann" }, draw = { 1 } },
  family = { mean = {}, covariance = {}, entropy = {}, sample = {} },
  gaussian_mixture = { covariances = {}, transform = { cases.POINTS }, sample = {} },
  lda = { top_words = { 2 }, topics_sd = {}, transform = { WORDS }, step = { WORDS } },
  net = { predict = { PAIRS } },
  posterior = { mean = {}, covariance = {}, draws = { 2 } },
  ratings = { totable = {}, take = { { 1 } } },
  rbm = { free_energy = { PAIRS }, transform = { PAIRS }, log_z = {} },
  rng = { normal = { 3 } },
}

local target = { words = {}, longest_input = damage.LONGEST_INPUT }

function target.seeds()
  return damage.seeds(#NAMES)
end

function target.run(bytes)
  local name, path = NAMES[(bytes:byte() or 0) % #NAMES + 1], scratch.path("input.npz")
  damage.write(fixtures.path("kinds", name), bytes, path)
  local value = oracle.attempt(path, sgbl.load, path, { format = "npz" })
  if not value then
    return
  end
  oracle.attempt(nil, tostring, value)
  for method, arguments in pairs(USES[(getmetatable(value) or {}).__kind] or {}) do
    oracle.attempt(nil, value[method], value, table.unpack(arguments))
  end
  oracle.attempt(nil, sgbl.save, scratch.path("again.npz"), value, { format = "npz" })
end

return target
