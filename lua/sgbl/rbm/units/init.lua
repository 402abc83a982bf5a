---The kinds of unit. Each file of this folder is the table of one kind, and the rest of the RBM
---asks those tables, never the kind's name.
local arrays = require("sgbl.array")

local units = {}

---One of the own parameters of real hidden units, which have a value each.
---@class (private) sgbl.RbmShape
---@field name string
---@field start number
---@field sparse_start? number in place of that, for a family of sequences
---@field statistic fun(states: sgbl.Array): sgbl.Array that it multiplies in -E
---@field is_precision? boolean if it multiplies -h^2 / 2, and not a term in proportion to h

---@class (private) sgbl.RbmHiddenKind
---@field shapes sgbl.RbmShape[]
---@field lowest number of its states
---@field highest number
---@field is_real? boolean
---@field takes_dropout? boolean
---@field curvature number how much more it curves the loss than a bit does
---@field as_chances fun(means: sgbl.Array): sgbl.Array on a scale where they spread as a bit's do
---@field is_shiftable? boolean whether the visible biases can make up for a shift of its states
---@field least_barrier? number for a real kind; see sgbl.rbm.proper
---@field storage? "bits" if its states fit them
---@field means? fun(fields: sgbl.Array): sgbl.Array for a kind that a deep belief net takes
---@field draw? fun(rng: sgbl.Rng, means: sgbl.Array): sgbl.Array likewise
---@field gain_slopes? fun(parameters: table): table for a real kind; see sgbl.rbm.gauge

---@class (private) sgbl.RbmVisibleKind
---@field number integer in sgbl_rbm_units
---@field curvature number as for a hidden kind; it is shared out among any categories, down to 1
---@field likeliest fun(fields: sgbl.Array, categories: integer, sd: sgbl.Array?): sgbl.Array states
---@field is_real? boolean
---@field is_categorical? boolean
---@field is_two_valued? boolean
---@field lowest? number of two values
---@field means? fun(fields: sgbl.Array): sgbl.Array likewise
---@field as_chances? fun(means: sgbl.Array): sgbl.Array of the higher one
---@field storage? "bits" if its states fit them

---@type table<string, sgbl.RbmVisibleKind>
units.VISIBLE = {
  binary = require("sgbl.rbm.units.binary"),
  spin = require("sgbl.rbm.units.spin"),
  gaussian = require("sgbl.rbm.units.gaussian"),
  categorical = require("sgbl.rbm.units.categorical"),
}

---@type table<string, sgbl.RbmHiddenKind>
units.HIDDEN = {
  binary = require("sgbl.rbm.units.binary"),
  spin = require("sgbl.rbm.units.spin"),
  gaussian = require("sgbl.rbm.units.hidden_gaussian"),
  relu = require("sgbl.rbm.units.relu"),
  drelu = require("sgbl.rbm.units.drelu"),
}

---@param own { visible_units: string }
---@return sgbl.RbmVisibleKind kind which is empty for a mixed layer, whose runs each have their own
function units.visible(own)
  return units.VISIBLE[own.visible_units] or {}
end

---@param own { hidden_units: string }
---@return sgbl.RbmHiddenKind
function units.hidden(own)
  return units.HIDDEN[own.hidden_units]
end

---@param own sgbl.RbmModel
---@return boolean
function units.are_both_real(own)
  return own.visible_sd ~= nil and units.hidden(own).is_real == true
end

---@param own sgbl.RbmModel with real hidden units
---@return sgbl.Array least of each one's precisions
function units.least_precisions(own)
  local least = arrays.zeros(own.hidden):fill(math.huge)
  for _, shape in ipairs(units.hidden(own).shapes) do
    least = shape.is_precision and arrays.minimum(least, own.parameters[shape.name]) or least
  end
  return least
end

return units
