-- The Lua modules depend on each other one way.
local program = require("support.program")
local sources = require("sgbl.native.sources")

-- A word stands for a file or a folder of lua/sgbl, which may require only the words before it.
-- Those joined by a plus may require each other.
local LAYERS = [[
  errors error_info base+check log messages notebook seeds
  array first_centers rng progress parallel
  files fs coding cluster loop scripting batches optim plot trace flow groups dist family
  corpus ratings sequences datasets
  model shards driver draws mcmc find_mode correction sample checking calibrate
  stan rbm dbn dbm variational lda mixture factorization net models+formula combine distributed
  arviz formats kinds
  init help+prompt guest
]]

-- A function that takes a later module's objects loads that module when it is called.
local UPWARD = {
  ["sgbl/base/strict.lua"] = { ["sgbl.help.fields"] = true },
  ["sgbl/correction/chains.lua"] = { ["sgbl.sample"] = true },
  ["sgbl/checking/subject.lua"] = { ["sgbl.formula"] = true },
  ["sgbl/draws/checks.lua"] = { ["sgbl.checking"] = true, ["sgbl.checking.loo"] = true },
  ["sgbl/draws/class.lua"] = { ["sgbl.formula"] = true, ["sgbl.checking.predictive_plot"] = true },
  ["sgbl/draws/init.lua"] = { ["sgbl.mcmc.sampler"] = true },
  ["sgbl/sequences/couplings.lua"] = { ["sgbl.rbm"] = true },
  ["sgbl/sequences/potts.lua"] = { ["sgbl.rbm.model"] = true },
  ["sgbl/model/class.lua"] = { ["sgbl.checking.prior"] = true },
  ["sgbl/plot/init.lua"] = { ["sgbl.draws"] = true, ["sgbl.draws.class"] = true },
}

local ranks, count = {}, 0
for word in LAYERS:gmatch("%S+") do
  count = count + 1
  for name in word:gmatch("[^+]+") do
    ranks[name] = count
  end
end

local function rank_of(module)
  local name = module:match("^sgbl[./]([%w_]+)") or "init"
  return assert(ranks[name], ("give %s its place in LAYERS"):format(module))
end

describe("the Lua modules", function()
  it("require only what stands before them", function()
    local faults = {}
    for file, source in pairs(sources) do
      for line in (file:find("^sgbl/") and source or ""):gmatch("[^\n]+") do
        for module in line:gsub("%-%-.*", ""):gmatch('require%("(sgbl[%w_.]*)"') do
          local is_own = not module:find("^sgbl%.native%.") and module ~= "sgbl."
          local is_excused = (UPWARD[file] or {})[module] and line:find("^ ")
          if is_own and not is_excused and rank_of(module) > rank_of(file) then
            table.insert(faults, file .. " requires " .. module)
          end
        end
      end
    end
    table.sort(faults)
    assert.same({}, faults)
  end)

  -- Many are required only inside a function, which a test may never call.
  it("exist wherever they are required", function()
    local search = [[grep -rnoE 'require\("sgbl[a-z0-9_.]*"\)' lua scripts examples tests docs]]
    local found, missing = program.shell(search).stdout, {}
    for place, module in found:gmatch('([^\n]-):require%("(.-)"%)') do
      local exists = package.preload[module] or module == "sgbl.native.editor" -- the prompt's
      missing[#missing + 1] = not exists and place .. ": " .. module or nil
    end
    assert.matches('require("sgbl.check")', found, 1, true)
    assert.same({}, missing)
  end)
end)
