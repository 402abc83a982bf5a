---From couplings to a score for each pair of sites.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local couplings = require("sgbl.sequences.couplings")
local join = require("sgbl.base.join")
local new_correction = require("sgbl.sequences.residuals")
local potts = require("sgbl.sequences.potts")

local contacts = {}

---Sites that are closer along the chain touch in any fold.
local SEPARATION = 5

local RULES = join(couplings.RULES, {
  residuals = { check.boolean, default = true },
  neighbors = { check.boolean, default = true },
})

contacts.PAIR_RULES = { count = { check.size }, separation = { check.count, default = SEPARATION } }

---The residuals are noisier than the couplings, and take this many times the sequences.
local MORE_FOR_RESIDUALS = 10

---Steps in the map to a pair's neighbors. Each stands for its opposite and their mirror images too.
local STEPS = { { 0, 1 }, { 0, 2 }, { 1, 1 }, { 1, -1 }, { 1, 2 }, { 1, -2 }, { 2, 2 }, { 2, -2 } }
local BORDER = 2
---A neighbor counts this many times its slope in a regression, and no more than the limit.
local NEIGHBOR_GAIN, HEAVIEST_NEIGHBOR = 2, 0.25

---Takes away what two sites owe to being variable, or to shared ancestry, each by itself.
---@param norms sgbl.Array with a diagonal of 0
---@return sgbl.Array
local function less_average_product(norms)
  local sites, sums = norms.rows, norms:sum({ over = "rows" })
  if sums:sum() == 0 then
    return norms
  end
  local products = sums:outer(sums) * (sites / (sites - 1) / sums:sum())
  return (norms - products):emul(1 - arrays.eye(sites))
end

---@param padded sgbl.Array a map with a border of zeros
---@param step integer[]
---@return sgbl.Array sums over each pair's neighbors
local function sum_neighbors(padded, step)
  local inner = arrays.range(BORDER + 1, padded.rows - BORDER)
  local sums = padded:take(inner + step[1]):columns(inner + step[2])
    + padded:take(inner - step[1]):columns(inner - step[2])
  return math.abs(step[1]) == math.abs(step[2]) and sums or sums + sums:t()
end

---Contacts come in patches and noise does not, so a pair's neighbors tell of it. How much is read
---off the map itself: each slope counts less its standard error, and so not at all without patches.
---@param scores sgbl.Array
---@return sgbl.Array
local function with_neighbors(scores)
  local sites, numbers = scores.rows, arrays.range(scores.rows)
  local is_far = (numbers:outer(arrays.ones(sites)) - numbers):abs():ge(SEPARATION):to("double")
  local far_pairs = is_far:sum() / 2
  local centered = (scores - scores:emul(is_far):sum() / math.max(2 * far_pairs, 1)):emul(is_far)
  local padded, result = arrays.zeros(sites + 2 * BORDER, sites + 2 * BORDER), scores:copy()
  for site = 1, sites do
    padded[site + BORDER]:slice(1 + BORDER, sites + BORDER):assign(centered[site])
  end
  for _, step in ipairs(STEPS) do
    local sums = sum_neighbors(padded, step)
    local squares = (sums ^ 2):emul(is_far):sum()
    if squares > 0 then
      -- Each two neighbors enter the products twice, once from either side.
      local stderr = math.sqrt(2 * (centered ^ 2):sum() / squares / far_pairs)
      local slope = sums:emul(centered):sum() / squares - stderr
      result:add_scaled(math.min(math.max(NEIGHBOR_GAIN * slope, 0), HEAVIEST_NEIGHBOR), sums)
    end
  end
  return result
end

---@param caller string
---@param rbm any
---@param alignment any
---@param options any
---@return sgbl.Array
function contacts.scores(caller, rbm, alignment, options)
  local chosen = check.options(caller, options, RULES)
  local all = potts.weighted(caller, rbm, alignment, chosen)
  local blocks_of = couplings.with_later_sites(rbm, potts.thinned(all, chosen.count))
  local correct = chosen.residuals
    and new_correction(
      rbm,
      potts.thinned(all, MORE_FOR_RESIDUALS * chosen.count),
      1 / all.shares:max()
    )
  -- Gaps come in runs, which tell of the alignment and not of the fold.
  local gap = (all.alphabet or ""):find("-", 1, true) or 0
  local letters, norms =
    arrays.range(rbm.categories):ne(gap):find(), arrays.zeros(rbm.visible, rbm.visible)
  for site = 1, rbm.visible - 1 do
    local blocks = blocks_of(site)
    if correct then
      correct(site, blocks)
    end
    for other = site + 1, rbm.visible do
      local block = couplings.in_zero_sum_gauge(blocks[other - site]:take(letters):columns(letters))
      norms:set(site, other, math.sqrt((block ^ 2):sum()))
    end
  end
  local scores = less_average_product(norms + norms:t())
  return chosen.neighbors and with_neighbors(scores) or scores
end

---@param caller string
---@param given any
---@return sgbl.Array
function contacts.check_scores(caller, given)
  local scores = arrays.array(check.argument(caller, "scores", given, check.array))
  if #scores.shape ~= 2 or scores.rows ~= scores.cols or scores.rows == 0 then
    check.fail(caller, "expected a square matrix as scores, got %s", check.describe(scores))
  elseif scores:isnan():any() then
    check.fail(caller, "the scores hold NaN")
  end
  return scores:to("double"):copy():set_labels({})
end

---@param caller string
---@param given any
---@param chosen { count: integer?, separation: integer }
---@return sgbl.Array
function contacts.top_pairs(caller, given, chosen)
  local scores = contacts.check_scores(caller, given)
  local cells = arrays.range(0, scores.rows ^ 2 - 1)
  local first, second = cells // scores.rows + 1, cells % scores.rows + 1
  local listed = arrays.concat({ first, second, scores:flatten() }, { over = "columns" })
  listed = listed:take((second - first):ge(chosen.separation))
  local order = listed:column(3):argsort({ descending = true })
  listed = listed:take(order:slice(1, math.min(chosen.count or #order, #order)))
  return listed:set_labels({ names = { "site_1", "site_2", "score" } })
end

return contacts
