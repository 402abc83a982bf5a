-- Makes a target of sgbl.load. An input starts with one byte for each option, which picks one of
-- its values or leaves it out; the rest is the file.
local oracle = require("fuzz.oracle")
local registry = require("sgbl.files.registry")
local scratch = require("fuzz.scratch")
local sorted_keys = require("sgbl.base.sorted_keys")

-- Looking up the format would take longer than reading a small file.
local choose, formats = registry.choose, {}
function registry.choose(caller, path, name)
  local key = name or path
  formats[key] = formats[key] or { choose(caller, path, name) }
  return table.unpack(formats[key])
end

-- `spec` has the `format`, the values to try for its `options`, `samples()` of files and their
-- `words`. `again(value, options)` saves and loads what was read, and should give the same.
-- `also(path, options, value)` reads the file in other ways.
return function(spec)
  local names = sorted_keys(spec.options or {})
  local target = { words = spec.words }

  function target.seeds()
    local seeds = {}
    for _, sample in ipairs(spec.samples()) do
      seeds[#seeds + 1] = ("\0"):rep(#names) .. sample
    end
    return seeds
  end

  function target.run(bytes)
    local options = { format = spec.format }
    for place, name in ipairs(names) do
      local value = spec.options[name][bytes:byte(place) or 0]
      if value ~= nil then
        options[name] = value
      end
    end
    local path = scratch.write("input", bytes:sub(#names + 1))
    local value = oracle.attempt(path, sgbl.load, path, options)
    if spec.also then
      spec.also(path, options, value)
    end
    if value ~= nil and spec.again and oracle.is_small(value) then
      oracle.expect_same(value, spec.again(value, options))
    end
  end

  return target
end
