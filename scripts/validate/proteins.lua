-- The default fit of a family of proteins, over some seeds (1,2,3 unless they are given).
--
--   sgbl scripts/validate/proteins.lua kunitz DATA_FOLDER [SEEDS]    contacts: 94% and 80%
--   sgbl scripts/validate/proteins.lua units DATA_FOLDER [SEEDS]     dReLU against binary units
--   sgbl scripts/validate/proteins.lua planted [SEEDS]               a Potts model's known contacts
--   sgbl scripts/validate/proteins.lua family ALIGNMENT CONTACTS [SEEDS]    against mean-field DCA
--
-- DATA_FOLDER holds proteins/. CONTACTS is a table with two sites in each row.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path
local planted_family = require("lib.planted_family")

local sequences = sgbl.sequences

---@param family sgbl.Array
---@param kind string of the hidden units
---@param options table
---@return sgbl.Rbm
---@return sgbl.RbmFit
local function fit(family, kind, options)
  local rbm = sgbl.rbm.new({
    visible = family.cols,
    visible_units = "categorical",
    categories = #sequences.alphabet(family),
    hidden = 100,
    hidden_units = kind,
    seed = options.seed,
  })
  return rbm, rbm:fit(family, options)
end

---@param name string
---@param scores sgbl.Array
---@param known sgbl.Array
---@return number[] shares of contacts among the top pairs: as many as sites, and twice as many
local function precision(name, scores, known)
  local sites, shares = scores.rows, {}
  local is_known = sgbl.zeros(sites, sites)
  for row = 1, known.rows do
    local one, other = known:get(row, 1), known:get(row, 2)
    is_known:set(math.min(one, other), math.max(one, other), 1)
  end
  local line = ("  %-22s"):format(name)
  for index, count in ipairs({ sites, 2 * sites }) do
    local top = sequences.top_pairs(scores, { count = count })
    local right = is_known:flatten():take((top:column(1) - 1) * sites + top:column(2)):sum()
    shares[index] = right / count
    line = line .. ("  %3d of %3d (%.0f%%)"):format(right, count, 100 * shares[index])
  end
  print(line)
  return shares
end

---Mean-field DCA with half of the counts made up, scored by norms less the average product.
---@param family sgbl.Array
---@return sgbl.Array
local function mean_field(family)
  local sites, letters, parts = family.cols, #sequences.alphabet(family), {}
  local weights, kept = sequences.weights(family), letters - 1
  for site = 1, sites do
    parts[site] =
      sgbl.eye(letters):columns(sgbl.range(2, letters)):take(family:column(site):codes())
  end
  local roots = (weights / weights:sum()):sqrt():as_column()
  local rows = sgbl.concat(parts, { over = "columns" }):emul(roots)
  local means = rows:emul(roots):sum({ over = "rows" }) / 2 + 0.5 / letters
  local site_of = sgbl.range(0, sites * kept - 1) // kept
  local is_other = site_of:outer(sgbl.ones(#site_of)):ne(site_of):to("double")
  local moments = sgbl.product(rows, rows, { transpose_a = true }) / 2 + 0.5 / letters ^ 2
  local inverse = (moments:emul(is_other) + sgbl.diag(means) - means:outer(means)):inverse()

  local norms, centering = sgbl.zeros(sites, sites), sgbl.eye(kept) - 1 / kept
  for one = 1, sites do
    local band = centering * inverse:slice((one - 1) * kept + 1, one * kept)
    for other = 1, sites do
      local block = band:columns(sgbl.range((other - 1) * kept + 1, other * kept)) * centering
      norms:set(one, other, one == other and 0 or math.sqrt((block ^ 2):sum()))
    end
  end
  local sums = norms:sum({ over = "rows" })
  return norms - sums:outer(sums) * (sites / (sites - 1) / sums:sum())
end

---@param family sgbl.Array
---@param known sgbl.Array
---@param seeds integer[]
---@param least? number[] shares (default: those of mean-field DCA)
---@return boolean passed
local function check_contacts(family, known, seeds, least)
  local baseline, passed = precision("mean-field DCA", mean_field(family), known), true
  least = least or baseline
  for _, seed in ipairs(seeds) do
    local began = os.clock()
    local rbm, report = fit(family, "drelu", { evaluate_every = false, seed = seed })
    local format = "seed %d: %s, l1_squared %.3g, %.0f CPU seconds"
    print(format:format(seed, report.method, report.penalty.l1_squared, os.clock() - began))
    local plain = sequences.contacts(rbm, family, { residuals = false, neighbors = false })
    precision("couplings alone", plain, known)
    local shares = precision("default", sequences.contacts(rbm, family), known)
    passed = passed and shares[1] >= least[1] and shares[2] >= least[2]
  end
  return passed
end

---@param text? string
---@return integer[]
local function read_seeds(text)
  local seeds = {}
  for digits in (text or "1,2,3"):gmatch("%d+") do
    seeds[#seeds + 1] = tonumber(digits)
  end
  assert(#seeds > 0, "give the seeds as numbers, such as 1,2,3")
  return seeds
end

local checks = {}

---@param folder string
---@param seeds? string
---@return boolean
function checks.kunitz(folder, seeds)
  local stem = assert(folder, "give the folder that holds proteins/") .. "/proteins/kunitz"
  local family, known = sgbl.load(stem .. ".fasta.gz"), sgbl.load(stem .. "_contacts.csv")
  return check_contacts(family, known, read_seeds(seeds), { 0.94, 0.8 })
end

---@param alignment string
---@param contacts string
---@param seeds? string
---@return boolean
function checks.family(alignment, contacts, seeds)
  return check_contacts(sgbl.load(alignment), sgbl.load(contacts), read_seeds(seeds))
end

---Forty contacts at random among forty sites, so that a pair's neighbors tell nothing of it.
---@param seeds? string
---@return boolean
function checks.planted(seeds)
  local passed = true
  for _, seed in ipairs(read_seeds(seeds)) do
    local chances = sgbl.rng({ seed, "contacts" }):uniform(40, 40)
    local known = sequences.top_pairs(chances, { count = 40 }):columns({ 1, 2 })
    local settings = { count = 3000, strength = 0.6, seed = { seed, "data" } }
    local family = planted_family.draw(40, known:totable(), settings)
    passed = check_contacts(family, known, { seed }, { 0.85, 0.45 }) and passed
  end
  return passed
end

---Each seed has a split of its own. The gain must be twice the standard error of the two log Z.
---@param folder string
---@param seeds? string
---@return boolean
function checks.units(folder, seeds)
  local passed = true
  for _, seed in ipairs(read_seeds(seeds)) do
    for _, name in ipairs({ "ww", "kunitz" }) do
      local family = sgbl.load(("%s/proteins/%s.fasta.gz"):format(folder, name))
      local is_held_out, last = sequences.split(family, { seed = seed }), {}
      local test = family[is_held_out]
      for _, kind in ipairs({ "drelu", "binary" }) do
        local began = os.clock()
        local _, report = fit(family[~is_held_out], kind, {
          validation = test,
          validation_weights = sequences.weights(test),
          evaluate_every = 1000000,
          seed = seed,
        })
        last[kind] = assert(report.history[1], "no estimate of log Z could be trusted")
        local format = "%-6s seed %d %-6s %.2f +- %.2f (%s, %.0f CPU seconds)"
        local score, stderr = last[kind].validation_ll, last[kind].stderr
        print(format:format(name, seed, kind, score, stderr, report.method, os.clock() - began))
      end
      local stderr = math.sqrt(last.drelu.stderr ^ 2 + last.binary.stderr ^ 2)
      passed = passed and last.drelu.validation_ll - last.binary.validation_ll > 2 * stderr
    end
  end
  return passed
end

io.stdout:setvbuf("line")
local check = assert(checks[arg[1]], "choose kunitz, units, planted or family")
local passed = check(table.unpack(arg, 2))
print(passed and "passed" or "FAILED")
os.exit(passed)
