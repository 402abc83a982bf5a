---Alphabets. An alphabet is a string, and the code of a letter is its position there.
local array_labels = require("sgbl.array.labels")
local check = require("sgbl.check")
local native_array = require("sgbl.native.array")
local native = require("sgbl.native.sequences")

local alphabets = {}

alphabets.named = { protein = "-ACDEFGHIKLMNPQRSTVWY", dna = "-ACGT", rna = "-ACGU" }

local NUCLEOTIDE_SHARE = 0.8

---A word in lower case is taken for a misspelled name, not for letters.
alphabets.rule = check.rule(
  '"protein", "dna", "rna" or a string of different letters in upper case',
  function(value)
    if alphabets.named[value] then
      return true
    end
    return type(value) == "string"
      and #value >= 2
      and not value:find("[^!-~]")
      and not value:find("[a-z>;#]")
      and not value:find("(.).*%1")
      and not alphabets.named[value:lower()]
  end,
  function(value)
    return alphabets.named[value] or value
  end
)

---Nucleotides if nearly all letters are A, C, G, T, U or N, and otherwise protein.
---@param counts table<string, integer> by character
---@return string
function alphabets.detect(counts)
  local letters, nucleotides, excess_of_u = 0, 0, 0
  for character, count in pairs(counts) do
    local letter = character:upper()
    letters = letters + (letter:find("[A-WYZ]") and count or 0)
    nucleotides = nucleotides + (letter:find("[ACGTUN]") and count or 0)
    excess_of_u = excess_of_u + (letter == "U" and count or letter == "T" and -count or 0)
  end
  if letters == 0 or nucleotides < NUCLEOTIDE_SHARE * letters then
    return alphabets.named.protein
  end
  return excess_of_u > 0 and alphabets.named.rna or alphabets.named.dna
end

---The code of every character that stands for a letter of the alphabet.
---@param alphabet string
---@return table<string, integer>
function alphabets.codes(alphabet)
  local codes = {}
  for code = 1, #alphabet do
    codes[alphabet:sub(code, code)] = code
  end
  if alphabet == alphabets.named.dna or alphabet == alphabets.named.rna then
    codes.T, codes.U = #alphabet, #alphabet
  end
  codes["."], codes["~"] = codes["."] or codes["-"], codes["~"] or codes["-"]
  for byte = ("a"):byte(), ("z"):byte() do
    codes[string.char(byte)] = codes[string.char(byte):upper()]
  end
  return codes
end

---@param alphabet string
---@return string[]
function alphabets.letters(alphabet)
  local letters = {}
  for letter in alphabet:gmatch(".") do
    letters[#letters + 1] = letter
  end
  return letters
end

---Keeps the alphabet with the matrix, as the levels of every column.
---@param codes sgbl.Array
---@param alphabet string
---@param row_names? string[]
function alphabets.attach(codes, alphabet, row_names)
  local letters, names, levels = alphabets.letters(alphabet), {}, {}
  for site = 1, codes.cols do
    names[site] = "site" .. site
    levels[names[site]] = letters
  end
  -- Array:set_labels would check and copy the letters once for every site.
  native_array.set_labels(codes, { names = names, levels = levels, row_names = row_names })
end

---The alphabet that a matrix carries, which also holds for a view of one of its rows.
---@param codes any
---@return string?
function alphabets.attached(codes)
  if not check.is_array(codes) then
    return nil
  end
  local labels = array_labels.of(codes)
  if not (labels.names and labels.levels) then
    return alphabets.attached(native.parent(codes))
  end
  return alphabets.of_columns(labels)
end

---The alphabet that named columns share.
---@param labels { names: string[]?, levels: table<string, string[]>? } or an RBM
---@return string?
function alphabets.of_columns(labels)
  local letters = array_labels.shared_letters(labels.names, labels.levels)
  return letters and table.concat(letters)
end

return alphabets
