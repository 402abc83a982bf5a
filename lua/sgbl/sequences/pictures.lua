---Contact maps, and the logos of an RBM's hidden units.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local contacts = require("sgbl.sequences.contacts")
local figure = require("sgbl.plot.figure")
local join = require("sgbl.base.join")
local kinds = require("sgbl.plot.kinds")
local motifs = require("sgbl.sequences.motifs")
local potts = require("sgbl.sequences.potts")

local pictures = {}

local MAP_RULES = join(kinds.rules("scatter"), contacts.PAIR_RULES, { known = { check.array } })

local LOGO_RULES = join(kinds.PANELS_RULES, motifs.RULES, {
  count = { check.count, default = 6 },
  units = { check.array, instead_of = "count" },
})

---Points are this size in a map of so many sites.
local POINT_SIZE, USUAL_SITES = 1.1, 50
local INCHES_A_SITE, LEAST_WIDTH, MOST_WIDTH, INCHES_A_LOGO = 0.17, 4, 24, 1.5

---@param caller string
---@param given any a row for each pair
---@param sites integer
---@return sgbl.Array is_known sites x sites
local function known_map(caller, given, sites)
  local list, map = arrays.array(given), arrays.zeros(sites, sites)
  if list.is_vector or list.cols ~= 2 then
    local format = 'expected two columns of sites as option "known", got %s'
    check.fail(caller, format, check.describe(list))
  end
  local rule = check.integer_from(1, sites)
  for row = 1, list.rows do
    local name = ('each site in row %d of option "known"'):format(row)
    local one = check.argument(caller, name, list:get(row, 1), rule)
    local other = check.argument(caller, name, list:get(row, 2), rule)
    map:set(one, other, 1):set(other, one, 1)
  end
  return map
end

---@param listed sgbl.Array pairs, which are drawn on both sides of the diagonal
---@param look table
---@return sgbl.Series
local function mirrored(listed, look)
  local one, other = listed:column(1), listed:column(2)
  return join(look, { x = arrays.concat({ one, other }), y = arrays.concat({ other, one }) })
end

---@param caller string
---@param scores any
---@param options any
---@return sgbl.Array pairs
function pictures.map(caller, scores, options)
  local chosen = check.options(caller, options, MAP_RULES)
  local sites = contacts.check_scores(caller, scores).rows
  chosen.count = chosen.count or sites
  local top = contacts.top_pairs(caller, scores, chosen)
  local size = POINT_SIZE * math.min(math.sqrt(USUAL_SITES / sites), 2)
  local title = ("The top %d pairs, %d or more sites apart"):format(top.rows, chosen.separation)
  local series = { mirrored(top, { size = size, opacity = 1 }) }
  if chosen.known then
    local map = known_map(caller, chosen.known, sites)
    local is_right = map:flatten():take((top:column(1) - 1) * sites + top:column(2)):gt(0)
    local known = contacts.top_pairs(caller, map, { separation = 1 })
    local look = { label = "known", color = "#d0d0d0", size = 1.4 * size, opacity = 1 }
    series = {
      mirrored(known:take(known:column(3):gt(0)), look),
      mirrored(top:take(is_right), { label = "found", color = 1, size = size, opacity = 1 }),
      mirrored(top:take(~is_right), { label = "not known", color = 2, size = size, opacity = 1 }),
    }
    title = ("%s: %d known"):format(title, is_right:sum())
  end
  local layout = join({
    title = title,
    xlabel = "site",
    ylabel = "site",
    xrange = { 0, sites + 1 },
    yrange = { sites + 1, 0 },
    equal = true,
    legend = "outside",
    size = { chosen.known and 6.6 or 5.4, 5.2 },
  }, chosen)
  figure.show(caller, kinds.single(caller, "scatter", series, layout), layout)
  return top
end

---@param caller string
---@param rbm any
---@param alignment any
---@param options any
---@return sgbl.Array units
function pictures.logos(caller, rbm, alignment, options)
  local chosen = check.options(caller, options, LOGO_RULES)
  local _, _, alphabet = potts.codes(caller, rbm, alignment, chosen.alphabet)
  if not alphabet then
    check.fail(caller, 'give the model\'s %d letters as option "alphabet"', rbm.categories)
  end
  local units = chosen.units and arrays.vector(chosen.units)
    or motifs.rank(caller, rbm, alignment, chosen):slice(1, math.min(chosen.count, rbm.hidden))
  local panels = {}
  for index, unit in ipairs(units) do
    local motif = motifs.of_unit(caller, rbm, unit, alphabet)
    panels[index] = { "logo", motif, ylabel = ("unit %d"):format(unit) }
    panels[index].xlabel = index == #units and "site" or nil
  end
  local cols = chosen.cols or 1
  local width = math.max(1 + INCHES_A_SITE * rbm.visible, LEAST_WIDTH) * cols
  local height = 0.4 + INCHES_A_LOGO * math.ceil(#panels / cols)
  local size = { math.min(width, MOST_WIDTH), math.min(height, MOST_WIDTH) }
  local layout = join({ cols = cols, size = size }, chosen)
  figure.show(caller, kinds.panels(caller, panels, layout), layout)
  return units
end

return pictures
