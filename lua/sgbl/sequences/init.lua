---Alignments of proteins, DNA or RNA as matrices of codes, and their scores under a Potts RBM.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local coding = require("sgbl.sequences.coding")
local contacts = require("sgbl.sequences.contacts")
local couplings = require("sgbl.sequences.couplings")
local motifs = require("sgbl.sequences.motifs")
local potts = require("sgbl.sequences.potts")
local relatives = require("sgbl.sequences.relatives")

local sequences = {}

---A matrix of codes with one sequence a row or a list of strings; or one vector or one string.
---@alias sgbl.Sequences sgbl.Array|string|string[]|number[]|number[][]

---@class sgbl.AlphabetOptions
---@field alphabet? string "protein", "dna", "rna" or letters (default: that of the codes or model)

local ALPHABET_RULES = { alphabet = { alphabets.rule } }

local is_text = check.rule("a string or a list of strings", coding.is_text)

---Turns aligned strings into a matrix of codes, or one string into a vector. The gap is 1 and the
---letters follow in alphabetical order. Lower case counts as upper case.
---```lua
---print(sgbl.sequences.encode({ "AC-T", "acgt" }))
---```
---@param strings string|string[]
---@param options? sgbl.EncodeOptions
---@return sgbl.Array
function sequences.encode(strings, options)
  local caller = "sgbl.sequences.encode"
  check.argument(caller, "strings", strings, is_text)
  local chosen = check.options(caller, options, coding.encode_rules)
  local codes = coding.encode(caller, coding.join(caller, strings), chosen)
  return type(strings) == "string" and codes[1] or codes
end

---Turns a matrix of codes into a list of strings, or a vector into one string.
---```lua
---print(sgbl.sequences.decode({ 2, 3, 1, 5 }, { alphabet = "rna" })) -- AC-U
---```
---@param codes sgbl.Array|number[]|number[][]
---@param options? sgbl.AlphabetOptions
---@return string|string[]
function sequences.decode(codes, options)
  local caller = "sgbl.sequences.decode"
  local alphabet = check.options(caller, options, ALPHABET_RULES).alphabet
  local matrix, is_single = coding.as_matrix(caller, codes, alphabet)
  local strings = coding.decode(caller, matrix, alphabet)
  return is_single and strings[1] or strings
end

---The letters, in the order of their codes, of a loaded or encoded alignment or of a named
---alphabet. Its length is the `categories` of an RBM.
---```lua
---print(sgbl.sequences.alphabet("dna"), #sgbl.sequences.alphabet("protein"))
---```
---@param source sgbl.Array|string
---@return string? letters nil for an array that carries no alphabet
function sequences.alphabet(source)
  if check.is_array(source) then
    return alphabets.attached(source)
  end
  return check.argument("sgbl.sequences.alphabet", "source", source, alphabets.rule)
end

---@class sgbl.SequenceWeightOptions
---@field identity? number the least share of columns in which relatives agree (default 0.8)

---The weight of each sequence: 1 over the number of its close relatives, itself included. Their sum
---is the effective number of sequences.
---```lua
---print(sgbl.sequences.weights({ "ACDEF", "ACDEG", "WWWWW" })) -- 0.5, 0.5, 1
---```
---@param alignment sgbl.Sequences
---@param options? sgbl.SequenceWeightOptions
---@return sgbl.Array
function sequences.weights(alignment, options)
  local caller = "sgbl.sequences.weights"
  local chosen = check.options(caller, options, relatives.RULES)
  return relatives.weights(coding.as_matrix(caller, alignment), chosen.identity)
end

---Numbers the clusters of sequences from 1, in the order of their first members. Close relatives
---are always in one cluster, so a chain of them can join sequences that are far apart.
---```lua
---print(sgbl.sequences.clusters({ "ACDEF", "WWWWW", "ACDEG", "ACDHG" })) -- 1, 2, 1, 1
---```
---@param alignment sgbl.Sequences
---@param options? sgbl.SequenceWeightOptions
---@return sgbl.Array
function sequences.clusters(alignment, options)
  local caller = "sgbl.sequences.clusters"
  local chosen = check.options(caller, options, relatives.RULES)
  return (relatives.clusters(coding.as_matrix(caller, alignment), chosen.identity))
end

---@class sgbl.SequenceSplitOptions: sgbl.SequenceWeightOptions
---@field test? number the share of the effective number of sequences to hold out (default 0.2)
---@field seed? sgbl.Seed (default: drawn and logged)

---Marks whole clusters at random as held out, so that none of them has a close relative among the
---rest. A cluster that would overshoot the share is passed over.
---```lua
---local family = sgbl.sequences.encode({ "ACDEF", "WWWWW", "ACDEG", "KLMNP" })
---local is_held_out = sgbl.sequences.split(family, { test = 0.34, seed = 1 })
---print(family[is_held_out], family[~is_held_out])
---```
---@param alignment sgbl.Sequences
---@param options? sgbl.SequenceSplitOptions
---@return sgbl.Array is_held_out for each sequence
function sequences.split(alignment, options)
  local caller = "sgbl.sequences.split"
  local chosen = check.options(caller, options, relatives.SPLIT_RULES)
  local clusters, weights = relatives.clusters(coding.as_matrix(caller, alignment), chosen.identity)
  local seed = require("sgbl.seeds").resolve(caller, chosen.seed)
  local is_held_out = relatives.hold_out(clusters, weights, chosen.test, seed)
  if not is_held_out then
    local format =
      "the sequences do not form two clusters at an identity of %g, so none can be held out"
    check.fail(caller, format, chosen.identity)
  end
  return assert(is_held_out)
end

---@class sgbl.ScoreOptions: sgbl.AlphabetOptions
---@field log_z? number from `rbm:log_z`, to make the scores log probabilities (default 0)

---The log probability of each sequence, up to the constant log Z: higher is more like the family.
---One sequence gives a number.
---```lua
---local rbm = sgbl.rbm.new({
---  visible = 4, visible_units = "categorical", categories = 5, hidden = 2, seed = 1,
---})
---print(sgbl.sequences.score(rbm, { "ACGT", "AC-T" }))
---```
---@param rbm sgbl.Rbm with categorical visible units
---@param alignment sgbl.Sequences
---@param options? sgbl.ScoreOptions
---@return sgbl.Array|number
function sequences.score(rbm, alignment, options)
  local caller = "sgbl.sequences.score"
  local rules = { alphabet = { alphabets.rule }, log_z = { check.number, default = 0 } }
  local chosen = check.options(caller, options, rules)
  local codes, is_single = potts.codes(caller, rbm, alignment, chosen.alphabet)
  local scores = -rbm:free_energy(codes) - chosen.log_z
  return is_single and scores[1] or scores
end

---The change in log probability for every single mutation of a sequence: one row a site, one column
---a letter, and 0 at the sequence's own letters. Negative means less likely.
---```lua
---local rbm = sgbl.rbm.new({
---  visible = 4, visible_units = "categorical", categories = 5, hidden = 2, seed = 1,
---})
---print(sgbl.sequences.mutations(rbm, "ACGT"):column("G"))
---```
---@param rbm sgbl.Rbm with categorical visible units
---@param sequence string|sgbl.Array|number[]
---@param options? sgbl.AlphabetOptions
---@return sgbl.Array
function sequences.mutations(rbm, sequence, options)
  local caller = "sgbl.sequences.mutations"
  local chosen = check.options(caller, options, ALPHABET_RULES)
  local codes, _, alphabet = potts.codes(caller, rbm, sequence, chosen.alphabet)
  if codes.rows ~= 1 then
    check.fail(caller, "expected one sequence, got %d", codes.rows)
  end
  local own_energy = rbm:free_energy(codes)[1]

  local categories = rbm.categories
  local variants = codes:to("double"):take(arrays.ones(categories))
  local changes = arrays.zeros(codes.cols, categories)
  for site = 1, codes.cols do
    local own = codes[1][site]
    for code = 1, categories do
      variants[code][site] = code
    end
    changes[site]:assign(own_energy - rbm:free_energy(variants))
    changes[site][own] = 0
    for code = 1, categories do
      variants[code][site] = own
    end
  end

  if alphabet then
    local row_names = alphabets.letters(coding.decode(caller, codes, alphabet)[1])
    for site, letter in ipairs(row_names) do
      row_names[site] = letter .. site
    end
    changes:set_labels({ names = alphabets.letters(alphabet), row_names = row_names })
  end
  return changes
end

---@class sgbl.CouplingOptions: sgbl.AlphabetOptions
---@field row_weights? sgbl.Array|number[] of the sequences (default: `sgbl.sequences.weights`)
---@field count? integer the most sequences to average over, picked by weight (default 1000)

---The couplings of the pairwise model that is like the RBM near the alignment: the epistasis of
---each two letters at two sites, averaged over the sequences. A block's rows and columns sum to 0.
---```lua
---local rbm = sgbl.rbm.new({
---  visible = 4, visible_units = "categorical", categories = 5, hidden = 2, weight_sd = 1,
---  seed = 1,
---})
---print(sgbl.sequences.couplings(rbm, { "ACGT", "AC-T" })[1][3]) -- of the sites 1 and 3
---```
---@param rbm sgbl.Rbm with categorical visible units
---@param alignment sgbl.Sequences
---@param options? sgbl.CouplingOptions
---@return sgbl.Array couplings sites x sites x letters x letters, in nats
function sequences.couplings(rbm, alignment, options)
  return (couplings.all("sgbl.sequences.couplings", rbm, alignment, options))
end

---@class sgbl.ContactOptions: sgbl.CouplingOptions
---@field residuals? boolean add the couplings that the model leaves unexplained (default true)
---@field neighbors? boolean let the pairs next to one in the map count toward it (default true)

---How strongly each two sites are coupled: the norm of their `couplings` without the gap, less the
---average product. The highest scores tend to be those of sites that touch in the folded molecule.
---```lua
---local rbm = sgbl.rbm.new({
---  visible = 4, visible_units = "categorical", categories = 5, hidden = 2, weight_sd = 1,
---  seed = 1,
---})
---print(sgbl.sequences.contacts(rbm, { "ACGT", "AC-T" }))
---```
---@param rbm sgbl.Rbm with categorical visible units
---@param alignment sgbl.Sequences
---@param options? sgbl.ContactOptions
---@return sgbl.Array scores sites x sites, symmetric, with a diagonal of 0
function sequences.contacts(rbm, alignment, options)
  return (contacts.scores("sgbl.sequences.contacts", rbm, alignment, options))
end

---@class sgbl.TopPairsOptions
---@field count? integer the most pairs to list (default: all)
---@field separation? integer pairs are at least so many sites apart (default 5)

---The pairs of sites from the highest score down, as the columns `site_1`, `site_2` and `score`.
---```lua
---print(sgbl.sequences.top_pairs({ { 0, 1, 3 }, { 1, 0, 2 }, { 3, 2, 0 } }, { separation = 1 }))
---```
---@param scores sgbl.Array|number[][] sites x sites, of which the upper triangle is read
---@param options? sgbl.TopPairsOptions
---@return sgbl.Array
function sequences.top_pairs(scores, options)
  local caller = "sgbl.sequences.top_pairs"
  return (contacts.top_pairs(caller, scores, check.options(caller, options, contacts.PAIR_RULES)))
end

---@class sgbl.ContactMapOptions: sgbl.PlotOptions
---@field count? integer pairs to draw (default: as many as there are sites)
---@field separation? integer pairs are at least so many sites apart (default 5)
---@field known? sgbl.Array|number[][] true contacts to compare with, a row each (default: none)

---Draws the pairs of sites with the highest scores as a contact map.
---```lua
---local scores = sgbl.rng(1):uniform(20, 20)
---sgbl.sequences.plot_contacts(scores, { known = { { 1, 9 }, { 2, 8 } }, file = "contacts.svg" })
---```
---@param scores sgbl.Array|number[][] from `sgbl.sequences.contacts`
---@param options? sgbl.ContactMapOptions
---@return sgbl.Array pairs those drawn, as from `sgbl.sequences.top_pairs`
function sequences.plot_contacts(scores, options)
  local pictures = require("sgbl.sequences.pictures")
  return (pictures.map("sgbl.sequences.plot_contacts", scores, options))
end

---@class sgbl.WeightedAlignmentOptions: sgbl.AlphabetOptions
---@field row_weights? sgbl.Array|number[] of the sequences (default: `sgbl.sequences.weights`)

---The weighted share of each letter at each site, which `sgbl.plot.logo` can draw.
---```lua
---print(sgbl.sequences.frequencies({ "ACGT", "AC-T", "TCCA" }))
---```
---@param alignment sgbl.Sequences
---@param options? sgbl.WeightedAlignmentOptions
---@return sgbl.Array frequencies sites x letters
function sequences.frequencies(alignment, options)
  local caller = "sgbl.sequences.frequencies"
  return (motifs.frequencies(caller, alignment, check.options(caller, options, motifs.RULES)))
end

---The weights of a hidden unit, which sum to zero at each site. `sgbl.plot.logo` can draw them.
---```lua
---local rbm = sgbl.rbm.new({
---  visible = 4, visible_units = "categorical", categories = 5, hidden = 2, weight_sd = 1,
---  seed = 1,
---})
---print(sgbl.sequences.motif(rbm, 2, { alphabet = "dna" }))
---```
---@param rbm sgbl.Rbm with categorical visible units
---@param unit integer
---@param options? sgbl.AlphabetOptions
---@return sgbl.Array weights sites x letters
function sequences.motif(rbm, unit, options)
  local caller = "sgbl.sequences.motif"
  return (
    motifs.of_unit(caller, rbm, unit, check.options(caller, options, ALPHABET_RULES).alphabet)
  )
end

---@class sgbl.LogosOptions: sgbl.PlotOptions, sgbl.WeightedAlignmentOptions
---@field count? integer units to draw: those that letters, and not gaps, move most (default 6)
---@field units? sgbl.Array|integer[] those to draw, in place of `count` (default: none)
---@field cols? integer logos across (default 1)

---Draws the `motif` of some hidden units as logos. Letters above zero raise the unit's input.
---```lua
---local rbm = sgbl.rbm.new({
---  visible = 4, visible_units = "categorical", categories = 5, hidden = 2, weight_sd = 1,
---  seed = 1,
---})
---sgbl.sequences.plot_logos(rbm, { "ACGT", "AC-T", "TCCA" }, { file = "logos.svg" })
---```
---@param rbm sgbl.Rbm with categorical visible units
---@param alignment sgbl.Sequences
---@param options? sgbl.LogosOptions
---@return sgbl.Array units those drawn, in order
function sequences.plot_logos(rbm, alignment, options)
  local pictures = require("sgbl.sequences.pictures")
  return (pictures.logos("sgbl.sequences.plot_logos", rbm, alignment, options))
end

return sequences
