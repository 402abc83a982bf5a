-- The states that users of the first release stored restore the objects of this one.
local catalog = require("sgbl.help.catalog")
local check = require("sgbl.check")
local fixtures = require("support.stored.fixtures")
local sorted_keys = require("sgbl.base.sorted_keys")
local states = require("support.stored.states")

-- A later release may add fields to a state, but has all that the stored one has.
local function assert_holds(stored, now, place)
  if check.is_array(stored) then
    local function texts(array)
      return require("support.files").exactly(array:to("double"))
    end
    assert.same(texts(stored), texts(now), place)
  elseif type(stored) == "table" then
    for key, value in pairs(stored) do
      assert_holds(value, now[key], place .. "." .. key)
    end
  else
    assert.equal(stored, now, place)
  end
end

local function steps_of(state)
  return state.steps or state.iteration or state.count
end

local function restored(name)
  local object, advance = states.makers[name]()
  local stored = sgbl.load(fixtures.path("states", states.file_of(name)))
  object:restore(stored)
  return object, advance, stored
end

describe("a stored state", function()
  for _, name in ipairs(sorted_keys(states.makers)) do
    it("of " .. name .. " is restored whole, and goes on", function()
      local object, advance, stored = restored(name)
      -- Warm-up no longer keeps these sums; nuts_spec resumes a state from the middle of it.
      for field in pairs(stored) do
        if field:find(name == "sgbl.mcmc.metropolis" and "^window_gradient" or "^window_") then
          stored[field] = nil
        end
      end
      assert_holds(stored, object:state(), "state")
      advance()
      if name ~= "sgbl.rng" then
        assert.equal(states.STEPS + 1, steps_of(object:state()))
      end
    end)
  end

  it("continues a generator and batches where a new one would be", function()
    for name, method in pairs({ ["sgbl.rng"] = "uniform", ["sgbl.batches"] = "next" }) do
      local object, fresh, advance = restored(name), states.makers[name]()
      for _ = 1, states.STEPS do
        advance()
      end
      assert_holds(fresh[method](fresh), object[method](object), name)
    end
  end)

  it("has the sums of a constant gradient in an optimizer", function()
    local gradient, steps = states.GRADIENT.b, states.STEPS
    local function sums(name)
      return restored("sgbl.optim." .. name):state().accumulators
    end
    fixtures.assert_near(steps * gradient ^ 2, sums("adagrad").sum_square.b, 1e-12)
    fixtures.assert_near((1 - 0.9 ^ steps) * gradient, sums("adam").mean.b, 1e-12)
  end)

  it("has a sampler's draws, which end at its position", function()
    for _, name in ipairs(sorted_keys(states.makers)) do
      local sampler = name:find("^sgbl%.mcmc%.") and restored(name)
      if sampler then
        fixtures.assert_near(sampler.position, sampler:draws():matrix()[4], 0)
      end
    end
  end)

  it("exists for every function that makes an object with restore", function()
    -- The states of these are what kinds_spec loads.
    local is_kind = { Dbn = true, Factorization = true, GaussianMixture = true, Lda = true }
    is_kind.Dbm, is_kind.Rbm, is_kind.Rng = true, true, true
    for _, topic in ipairs(catalog.topics) do
      local result = topic.kind == "function" and topic.comment.results[1]
      local class = result and catalog.by_name[result.type:gsub("^sgbl%.", "")]
      local is_maker = class and class.type and not topic.name:find(class.name .. ":", 1, true)
      if is_maker and catalog.methods_of(class.type).restore and not is_kind[class.name] then
        local advice = "add it to tests/support/stored/states.lua and run tests/fixtures/make.lua"
        assert(states.makers[topic.name], ("%s has no fixture: %s"):format(topic.name, advice))
      end
    end
  end)
end)
