---Reads a user's ratings or likes, for a fit or for a stored model.
local flags = require("lib.flags")
local inputs = require("lib.inputs")

local rating_file = {}

local ROLES = { "user", "item", "rating" }

---@type Flag
rating_file.COLUMNS_FLAG = {
  "--columns",
  {
    placeholder = "USER,ITEM[,RATING]",
    expected = "two or three different columns, separated by commas",
    read = function(text)
      local list = flags.list_of(flags.COLUMN).read(text)
      local _, commas = text:gsub(",", "")
      return list and #list == commas + 1 and #list >= 2 and #list <= #ROLES and list or nil
    end,
  },
  "The columns, by name or number. With two, each line is a like.",
  otherwise = "by their usual names, else the first three",
  with_load = true,
}

---@param options table
---@param stored? { model: sgbl.Factorization, columns?: table } for which every line is kept. Only
---a model file of format 1 has `columns`
---@return sgbl.Ratings
function rating_file.read(options, stored)
  ---@type table<string, any>
  local settings = { format = "ratings", duplicates = options.duplicates }
  if stored then
    settings.like, settings.duplicates, settings.unrated = stored.model, "keep", "keep"
  end
  for place, role in ipairs(ROLES) do
    if options.columns then
      settings[role] = options.columns[place] ~= nil and inputs.column(options.columns[place])
    else
      settings[role] = stored and stored.columns and stored.columns[role]
    end
  end
  return inputs.load(options.file, settings, options.read)
end

return rating_file
