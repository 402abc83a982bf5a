---`sgbl.stan`: a Stan program as a model.
local blocks = require("sgbl.stan.blocks")
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local deep_copy = require("sgbl.base.deep_copy")
local front = require("sgbl.stan.front")
local json = require("sgbl.native.json")
local new_rng = require("sgbl.rng").rng
local path_rule = require("sgbl.files.registry").path_rule
local replaced = require("sgbl.model.replaced")

---@class sgbl
local sgbl = {}

local CALLER = "sgbl.stan"
local PROBES = 8

---@class sgbl.StanOptions
---@field data? string|table a JSON file as CmdStan reads, an NPZ file, or a table of numbers,
---lists and arrays
---@field seed? sgbl.Seed of the random draws in `transformed data` (default 1)

local OPTIONS = {
  data = { check.either(check.string, check.table) },
  seed = { check.seed, default = 1 },
}

---A null would pass for NaN, which is what `sgbl.load` makes of it.
---@param program sgbl.stan.Program
---@param path string
---@return any
local function load_json(program, path)
  local loaded, has_null = json.read({ path = path })
  for _, node in ipairs(program.blocks.data) do
    if has_null[node.name] then
      local text = '%s has null in "%s", which Stan does not allow: write a number, or "NaN"'
      front.fail(node, text, path, node.name)
    end
  end
  return loaded
end

---@param program sgbl.stan.Program
---@param given? string|table
---@return table
local function load_data(program, given)
  if type(given) ~= "string" then
    return deep_copy(given or {})
  elseif given:find("%.[Rr]$") or given:lower():find("%.rdump$") then
    local text = "R's dump format is not read: write %s as JSON, as cmdstanr::write_stan_json does"
    check.fail(CALLER, text, given)
  end
  given = check.argument(CALLER, "data", given, path_rule)
  local loaded ---@type any
  if given:lower():find("%.npz$") then
    loaded = require("sgbl.files").load(given, { format = "npz" })
  else
    loaded = load_json(program, given)
  end
  if type(loaded) ~= "table" or loaded[1] ~= nil then
    check.fail(CALLER, "%s must hold an entry for each variable, by name", given)
  end
  return loaded
end

---Constants that are dropped within a mixture, or under a condition, are part of the model.
---@param a sgbl.Model
---@param b sgbl.Model
---@return boolean
local function differ_by_a_constant(a, b)
  local first = nil
  for seed = 1, PROBES do
    local x = b:init({ seed = seed })
    local own = b:log_density(x)
    local gap = a:log_density(x) - own
    first = first or gap
    if not (math.abs(gap - first) <= 1e-9 * (1 + math.abs(own) + math.abs(first))) then
      return false
    end
  end
  return a.rows == b.rows
end

---@param program sgbl.stan.Program
---@param data table
---@param seed sgbl.Seed
---@return sgbl.Model
local function build(program, data, seed)
  local prepared = blocks.prepare(program, data, new_rng(seed))
  local function model_of(variant)
    local handle, parameters, notes = blocks.record(program, prepared, variant)
    return class.wrap(handle, {
      label = "Stan program",
      unconstrain = function(values)
        return blocks.unconstrain(prepared, parameters, values)
      end,
      with_data = function(changed)
        return build(program, replaced(CALLER, data, changed), seed)
      end,
      uses_at = function(model, x)
        return blocks.uses(program, prepared, parameters, model:constrain(x))
      end,
      ignores_rows = true,
      plain_response = function(rows)
        return require("sgbl.stan.plain_response")(program, data, rows)
      end,
      column = function(name)
        return data[name]
      end,
      with_whole_rows = not next(variant)
          and next(notes)
          and function(model)
            local in_order = notes.skips_turns and model_of({ keeps_turns = true }) or model
            local whole = notes.drops_constants
              and model_of({ keeps_turns = true, is_normalized = true })
            return whole and differ_by_a_constant(whole, in_order) and whole or in_order
          end
        or nil,
      without_log_lik = function(rows)
        return model_of({ left_out = rows })
      end,
    })
  end
  return model_of({})
end

---Reads a Stan program and its data, and gives an ordinary model. Nothing is compiled. Draws have
---the program's names, in the order of their declarations.
---```lua
---sgbl.fs.write("mean.stan", [[
---  data { int N; vector[N] y; }
---  parameters { real mu; }
---  model { y ~ normal(mu, 1); }
---]])
---local model = sgbl.stan("mean.stan", { data = { N = 3, y = { 1.2, 0.4, 2.1 } } })
---print(model, model:log_density({ 1 }))
---```
---@param path string
---@param options? sgbl.StanOptions
---@return sgbl.Model
function sgbl.stan(path, options)
  check.argument(CALLER, "the path", path, check.string)
  local checked = check.options(CALLER, options, OPTIONS)
  local program = front.read(path)
  return build(program, load_data(program, checked.data), checked.seed)
end

return sgbl
