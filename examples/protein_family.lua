-- Learns a protein family with a Potts RBM, scores mutations, and writes new sequences.
-- Usage: sgbl examples/protein_family.lua [ALIGNMENT [OUTPUT]]
-- Without an alignment (FASTA or A2M) it makes up a family in which sites 3 and 10 vary together.
local sequences, output = sgbl.sequences, arg[2] or "samples.fasta"
assert(not io.open(output), output .. " exists; give another name")

---@param count integer
---@return sgbl.Array
local function made_up_family(count)
  local rng, ancestor = sgbl.rng(1), sequences.encode("MKDLVAGTWKEF")
  local salt_bridges = sequences.encode({ "DK", "KD", "ER", "RE" }, { alphabet = "protein" })
  local members = {}
  for row = 1, count do
    local member = ancestor:copy()
    for site = 1, #member do
      if rng:uniform() < 0.25 then
        member[site] = rng:integer(1, 21)
      end
    end
    local bridge = salt_bridges[rng:integer(1, 4)]
    member[3], member[10] = bridge[1], bridge[2]
    members[row] = sequences.decode(member, { alphabet = "protein" })
  end
  return sequences.encode(members)
end

local family = arg[1] and sgbl.load(arg[1]) or made_up_family(1000)
local alphabet = sequences.alphabet(family)

-- Close relatives share one vote, so that a much-sequenced branch does not dominate.
local weights = sequences.weights(family)
print(("%d sequences of %d sites, worth %.0f"):format(family.rows, family.cols, weights:sum()))

local rbm = sgbl.rbm.new({
  visible = family.cols,
  visible_units = "categorical",
  categories = #alphabet,
  hidden = arg[1] and 100 or 8,
  seed = 2,
})
rbm:fit(family, { row_weights = weights, iterations = arg[1] and 5000 or 500, seed = 3 })

local scores = sequences.score(rbm, family)
local best = family[scores:argmax()]
local letters = sequences.decode(best, { alphabet = alphabet })
print("most typical member: " .. letters)

local changes = sequences.mutations(rbm, best, { alphabet = alphabet })
local tolerance = changes:mean({ over = "columns" })
print("sites that bear mutation worst (mean change in log probability):")
local order = tolerance:argsort()
for rank = 1, math.min(3, #order) do
  local site = math.floor(order[rank])
  print(("  %s%d  %.1f"):format(letters:sub(site, site), site, tolerance[site]))
end

sgbl.save(output, rbm:sample({ count = 100, gibbs_steps = 200, seed = 4 }), { alphabet = alphabet })
print("wrote 100 new sequences to " .. output)
