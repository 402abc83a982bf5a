---What the functions of an RBM with categorical units share, whatever its hidden units.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local coding = require("sgbl.sequences.coding")
local relatives = require("sgbl.sequences.relatives")

local potts = {}

---Far past any fitted model's, and far from an overflow.
local LARGEST_PARAMETER = 1e12

potts.rule = check.rule("an RBM with categorical visible units", function(value)
  local ok, categories = attempt(function()
    return value.free_energy and value.categories
  end)
  return ok and check.integer_from(2).accepts(categories)
end)

---A model's letters, if they can be told.
---@param caller string
---@param rbm any
---@param given? string
---@param attached? string to the sequences at hand
---@return string?
function potts.alphabet(caller, rbm, given, attached)
  check.argument(caller, "rbm", rbm, potts.rule)
  local own, protein = alphabets.of_columns(rbm), alphabets.named.protein
  if own and given and own ~= given then
    check.fail(caller, 'the model was fitted with the alphabet "%s", not "%s"', own, given)
  end
  local alphabet = own or given or attached or rbm.categories == #protein and protein or nil
  if alphabet and #alphabet ~= rbm.categories then
    local format = 'the alphabet "%s" has %d letters, but the model has %d categories'
    check.fail(caller, format, alphabet, #alphabet, rbm.categories)
  end
  return alphabet
end

---@param caller string
---@param given sgbl.Array
---@param categories integer
---@return sgbl.Array codes doubles without labels
function potts.checked(caller, given, categories)
  if given.rows == 0 or given.cols == 0 then
    check.fail(caller, "there are no sequences")
  end
  local codes = bare(given):to("double")
  local is_code = codes:clamp(1, categories):round():eq(codes):to("double"):flatten()
  local wrong = (is_code:isnan() | is_code:eq(0)):find()
  if #wrong > 0 then
    local place = math.floor(wrong[1]) - 1
    local row, col = place // codes.cols + 1, place % codes.cols + 1
    local format = "expected a code from 1 to %d at row %d, column %d, got %g"
    check.fail(caller, format, categories, row, col, codes:get(row, col))
  end
  return codes
end

---Checks sequences against a model, and encodes them if they are text.
---@param caller string
---@param rbm any
---@param value any
---@param alphabet? string
---@return sgbl.Array codes
---@return boolean is_single
---@return string? alphabet
function potts.codes(caller, rbm, value, alphabet)
  local named, attached = alphabets.named, alphabets.attached(value)
  alphabet = potts.alphabet(caller, rbm, alphabet, attached)
  if not alphabet and coding.is_text(value) then
    if rbm.categories ~= #named.dna then
      check.fail(caller, 'give the model\'s %d letters as option "alphabet"', rbm.categories)
    end
    alphabet = coding.join(caller, value).letters:find("[Uu]") and named.rna or named.dna
  end
  local codes, is_single = coding.as_matrix(caller, value, alphabet)
  if attached and attached ~= alphabet then
    local text = coding.join(caller, coding.decode(caller, codes, attached))
    codes = coding.encode(caller, text, { alphabet = alphabet, unknown = "error" })
  end
  if codes.cols ~= rbm.visible then
    check.fail(caller, "got %d columns, but the model has %d sites", codes.cols, rbm.visible)
  end
  -- Sites go by place. Only a table's own levels are left for the model to match.
  return (attached or coding.is_text(value)) and bare(codes) or codes, is_single, alphabet
end

---@class (private) sgbl.WeightedSequences
---@field codes sgbl.Array doubles, in the model's order
---@field shares sgbl.Array which sum to 1
---@field alphabet? string

---@param caller string
---@param rbm any
---@param alignment any
---@param chosen { alphabet: string?, row_weights: any }
---@return sgbl.WeightedSequences
function potts.weighted(caller, rbm, alignment, chosen)
  local given, _, alphabet = potts.codes(caller, rbm, alignment, chosen.alphabet)
  for name, values in pairs(rbm.parameters) do
    if not values:isfinite():all() or values:norm("max") > LARGEST_PARAMETER then
      check.fail(
        caller,
        "the model's %s must be finite, and at most %g in size",
        name,
        LARGEST_PARAMETER
      )
    end
  end
  local model = require("sgbl.rbm.model")
  local matched = model.rows(caller, "alignment", model.of(caller, rbm, "rbm"), given)
  local codes = potts.checked(caller, matched, rbm.categories)
  local shares = relatives.shares(caller, codes, chosen.row_weights)
  return { codes = codes, shares = shares, alphabet = alphabet }
end

---At most `count` of the sequences, from even steps along the running sum of their shares.
---@param all sgbl.WeightedSequences
---@param count integer
---@return sgbl.WeightedSequences
function potts.thinned(all, count)
  if all.codes.rows <= count then
    return all
  end
  local reached = (all.shares:cumsum() * count):round()
  local steps = reached - arrays.concat({ arrays.zeros(1), reached:slice(1, #reached - 1) })
  local rows = steps:gt(0):find()
  local shares = steps:take(rows) / count
  return { codes = all.codes:take(rows), shares = shares, alphabet = all.alphabet }
end

---@param weights sgbl.Array with a row for each site and category
---@param codes sgbl.Array
---@return sgbl.Array inputs sequences x hidden units
function potts.inputs(weights, codes)
  local categories, inputs = weights.rows // codes.cols, arrays.zeros(codes.rows, weights.cols)
  for site = 1, codes.cols do
    inputs:add_scaled(1, weights:take(codes:column(site) + (site - 1) * categories))
  end
  return inputs
end

return potts
