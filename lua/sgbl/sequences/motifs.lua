---What logos show: the letters of an alignment, and the weights of hidden units.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local coding = require("sgbl.sequences.coding")
local potts = require("sgbl.sequences.potts")
local relatives = require("sgbl.sequences.relatives")

local motifs = {}

motifs.RULES = { alphabet = { alphabets.rule }, row_weights = { check.array } }

local RANKED_SEQUENCES = 5000

---@param caller string
---@param alignment any
---@param chosen table
---@return sgbl.Array
function motifs.frequencies(caller, alignment, chosen)
  local codes = coding.as_matrix(caller, alignment, chosen.alphabet)
  local alphabet = alphabets.attached(codes) or chosen.alphabet
  if not alphabet then
    check.fail(caller, 'these codes carry no alphabet; give alphabet = "protein", "dna" or "rna"')
  elseif alphabet ~= (chosen.alphabet or alphabet) then
    check.fail(caller, 'the sequences have the alphabet "%s", not "%s"', alphabet, chosen.alphabet)
  end
  codes = potts.checked(caller, codes, #alphabet)
  local shares = relatives.shares(caller, codes, chosen.row_weights):reshape(1, codes.rows)
  local by_letter = {}
  for code = 1, #alphabet do
    by_letter[code] = shares * codes:eq(code):to("double")
  end
  return arrays.concat(by_letter):t():copy():set_labels({ names = alphabets.letters(alphabet) })
end

---@param caller string
---@param rbm any
---@param unit any
---@param given? string an alphabet
---@return sgbl.Array
function motifs.of_unit(caller, rbm, unit, given)
  local alphabet = potts.alphabet(caller, rbm, given)
  check.argument(caller, "unit", unit, check.integer_from(1, rbm.hidden))
  local weights = rbm.weights:column(unit):reshape(rbm.visible, rbm.categories)
  local centered = weights - weights:mean({ over = "columns" }):as_column()
  return centered:set_labels({ names = alphabet and alphabets.letters(alphabet) })
end

---A unit's score is the covariance of its mean with the part of its input that letters give. With
---all of the input, that is the mean symmetric divergence between its laws given two sequences.
---@param caller string
---@param rbm any
---@param alignment any
---@param chosen table
---@return sgbl.Array units from the highest score down
function motifs.rank(caller, rbm, alignment, chosen)
  local some = potts.thinned(potts.weighted(caller, rbm, alignment, chosen), RANKED_SEQUENCES)
  local codes, shares, alphabet = some.codes, some.shares, some.alphabet
  local gap, weights = (alphabet or ""):find("-", 1, true), rbm.weights:copy()
  for site = 1, gap and rbm.visible or 0 do
    local block = weights:slice((site - 1) * rbm.categories + 1, site * rbm.categories)
    block[gap]:assign((block:sum({ over = "rows" }) - block[gap]) / (rbm.categories - 1))
  end
  local mean, inputs = shares:reshape(1, #shares), potts.inputs(weights, codes)
  local products = (inputs - (mean * inputs)[1]):emul(rbm:transform(codes))
  return (mean * products)[1]:argsort({ descending = true })
end

return motifs
