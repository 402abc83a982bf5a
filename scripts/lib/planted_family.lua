---Families of proteins from a pairwise Potts model, whose contacts are known.
local planted_family = {}

local LETTERS, SWEEPS = 21, 30
---The sd of a site's log odds, which leaves about six letters likely; and that of the gap.
local FIELD_SD, GAP_FIELD = 1.5, -2

---Draws sequences by Gibbs sampling. A contact's couplings have rank 2, as by size and charge.
---@param sites integer
---@param contacts integer[][]
---@param options { count: integer, strength: number, seed: sgbl.Seed }
---@return sgbl.Array
function planted_family.draw(sites, contacts, options)
  local rng, partners, codes = sgbl.rng(options.seed), {}, {}
  local fields = FIELD_SD * rng:normal(sites, LETTERS)
  fields:set_column(1, GAP_FIELD * sgbl.ones(sites))
  for site = 1, sites do
    partners[site], codes[site] = {}, rng:integer(2, LETTERS, options.count)
  end
  for _, pair in ipairs(contacts) do
    local block = options.strength / math.sqrt(2) * rng:normal(LETTERS, 2) * rng:normal(2, LETTERS)
    table.insert(partners[pair[2]], { site = pair[1], block = block })
    table.insert(partners[pair[1]], { site = pair[2], block = block:t():copy() })
  end

  for _ = 1, SWEEPS do
    for site = 1, sites do
      local uniform = rng:uniform(options.count, LETTERS) ---@type sgbl.Array
      local gumbel = -(-uniform:log()):log()
      local odds = gumbel + fields[site]
      for _, partner in ipairs(partners[site]) do
        odds:add_scaled(1, partner.block:take(codes[partner.site]))
      end
      codes[site] = odds:argmax({ over = "columns" })
    end
  end
  local protein = { alphabet = "protein" }
  local strings = sgbl.sequences.decode(sgbl.concat(codes, { over = "columns" }), protein)
  return sgbl.sequences.encode(strings, protein)
end

---A short chain that folds back on itself: site 1 touches 16, site 2 touches 15, and so on to 6.
---@param seed integer
---@return sgbl.Array
function planted_family.hairpin(seed)
  local contacts = {}
  for site = 1, 6 do
    contacts[site] = { site, 17 - site }
  end
  return planted_family.draw(16, contacts, { count = 1500, strength = 1, seed = { seed, "data" } })
end

return planted_family
