---Alignments of proteins, DNA or RNA as matrices of codes, and their scores under a Potts RBM.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local coding = require("sgbl.sequences.coding")
local native = require("sgbl.native.sequences")

local sequences = {}

---A matrix of codes with one sequence a row or a list of strings; or one vector or one string.
---@alias sgbl.Sequences sgbl.Array|string|string[]|number[]|number[][]

---@class sgbl.AlphabetOptions
---@field alphabet? string "protein", "dna", "rna" or letters (default: that of the codes or model)

local ALPHABET_RULES = { alphabet = { alphabets.rule } }

local is_text = check.rule("a string or a list of strings", coding.is_text)

local is_potts = check.rule("an RBM with categorical visible units", function(value)
  local ok, categories = attempt(function()
    return value.free_energy and value.categories
  end)
  return ok and check.integer_from(2).accepts(categories)
end)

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
  local chosen = check.options(caller, options, { identity = { check.probability, default = 0.8 } })
  return native.weights(coding.as_matrix(caller, alignment), chosen.identity)
end

---Checks sequences against a model, and encodes them if they are text.
---@param caller string
---@param rbm any
---@param value any
---@param alphabet? string
---@return sgbl.Array codes
---@return boolean is_single
---@return string? alphabet
local function codes_for(caller, rbm, value, alphabet)
  check.argument(caller, "rbm", rbm, is_potts)
  local named, own, attached = alphabets.named, alphabets.of_columns(rbm), alphabets.attached(value)
  if own and alphabet and own ~= alphabet then
    check.fail(caller, 'the model was fitted with the alphabet "%s", not "%s"', own, alphabet)
  end
  alphabet = own or alphabet or attached
  if not alphabet and rbm.categories == #named.protein then
    alphabet = named.protein
  elseif not alphabet and coding.is_text(value) then
    if rbm.categories ~= #named.dna then
      check.fail(caller, 'give the model\'s %d letters as option "alphabet"', rbm.categories)
    end
    alphabet = coding.join(caller, value).letters:find("[Uu]") and named.rna or named.dna
  end
  if alphabet and #alphabet ~= rbm.categories then
    local format = 'the alphabet "%s" has %d letters, but the model has %d categories'
    check.fail(caller, format, alphabet, #alphabet, rbm.categories)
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
  local codes, is_single = codes_for(caller, rbm, alignment, chosen.alphabet)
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
  local codes, _, alphabet = codes_for(caller, rbm, sequence, chosen.alphabet)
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

return sequences
