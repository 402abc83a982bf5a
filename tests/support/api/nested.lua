-- The tables inside options, whose keys the help gives in its text and not as fields.
local accepted = require("support.api.accepted")
local catalog = require("sgbl.help.catalog")
local outline = require("sgbl.help.outline")
local sgbl = require("sgbl")

local function first(kind, options)
  options[1] = kind
  return options
end

local function with_layer(kind)
  return function(layer)
    local shape = { height = 2, width = 2 }
    sgbl.models.convnet({
      X = sgbl.eye(2, 4),
      y = { 1, 2 },
      shape = shape,
      layers = { first(kind, layer) },
    })
  end
end

local function with_snep_sampler(sampler)
  local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
  sgbl.distributed.snep(model, { shards = 2, sampler = sampler })
end

local function with_series(series)
  series.y = { 1, 2 }
  sgbl.plot.lines({ series })
end

-- The function, the place in it, and a call that puts a table there.
local PLACES = {
  { "sgbl.distributed.snep", "option sampler", with_snep_sampler },
  { "sgbl.models.convnet", 'option layers "convolution"', with_layer("convolution") },
  { "sgbl.models.convnet", 'option layers "dense"', with_layer("dense") },
  { "sgbl.models.convnet", 'option layers "max_pool"', with_layer("max_pool") },
  { "sgbl.models.convnet", 'option layers "mean_pool"', with_layer("mean_pool") },
  { "sgbl.plot.lines", "series", with_series },
  {
    "sgbl.optim.sgd",
    "option schedule",
    function(schedule)
      sgbl.optim.sgd({ x = sgbl.zeros(1) }, { schedule = first("polynomial", schedule) })
    end,
  },
}

local function help_of(name)
  local words = {}
  for _, section in ipairs(outline.sections(catalog.by_name[name])) do
    for _, item in ipairs(section.items) do
      table.insert(words, item.name .. " " .. item.text)
    end
  end
  return table.concat(words, " ")
end

return function(findings)
  for _, place in ipairs(PLACES) do
    local line, help = place[1] .. " " .. place[2], help_of(place[1])
    local names = accepted.names(place[3])
    if next(names) == nil then
      findings.complain("%s accepts an unknown key, or does not list the known ones", line)
    end
    for name in pairs(names) do
      if not name:find("^%d") then
        findings.add(line .. " key " .. name)
        if not help:find("%f[%w_]" .. name .. "%f[^%w_]") then
          findings.complain("%s accepts the key %s, which its help does not mention", line, name)
        end
      end
    end
  end
end
